/** Floating point: bodies under gravity, and a matrix product. */
class Numerics extends Benchmark {
    Numerics() {
        super(4639636174659522550L);
    }

    static final class Body {
        double x, y, z, vx, vy, vz;
    }

    static double orbit(int count, int steps) {
        Body[] bodies = new Body[count];
        for (int i = 0; i < count; i++) {
            bodies[i] = new Body();
            bodies[i].x = i;
            bodies[i].y = i * i % 5;
            bodies[i].vz = 0.1 * i;
        }
        for (int step = 0; step < steps; step++) {
            for (Body a : bodies) {
                for (Body b : bodies) {
                    double dx = b.x - a.x, dy = b.y - a.y, dz = b.z - a.z;
                    double squared = dx * dx + dy * dy + dz * dz + 0.01;
                    double pull = 0.001 / (squared * Math.sqrt(squared));
                    a.vx += dx * pull;
                    a.vy += dy * pull;
                    a.vz += dz * pull;
                }
            }
            for (Body body : bodies) {
                body.x += body.vx * 0.01;
                body.y += body.vy * 0.01;
                body.z += body.vz * 0.01;
            }
        }
        return bodies[0].x + bodies[1].y + bodies[2].z;
    }

    static double squareOfHilbert(int size) {
        double[][] matrix = new double[size][size];
        for (int i = 0; i < size; i++) {
            for (int j = 0; j < size; j++) {
                matrix[i][j] = 1.0 / (i + j + 1);
            }
        }
        double total = 0;
        for (int i = 0; i < size; i++) {
            for (int j = 0; j < size; j++) {
                double sum = 0;
                for (int k = 0; k < size; k++) {
                    sum += matrix[i][k] * matrix[k][j];
                }
                total += sum;
            }
        }
        return total;
    }

    @Override
    long iterate() {
        return Double.doubleToLongBits(orbit(8, 600) + squareOfHilbert(60));
    }
}
