import java.util.ArrayList;
import java.util.List;

/** Short-lived vectors, as a ray tracer makes them. */
class RayTracer extends Benchmark {
    RayTracer() {
        super(479890L);
    }

    record Vector(double x, double y, double z) {
        Vector plus(Vector v) {
            return new Vector(x + v.x, y + v.y, z + v.z);
        }

        Vector minus(Vector v) {
            return plus(v.times(-1));
        }

        Vector times(double factor) {
            return new Vector(x * factor, y * factor, z * factor);
        }

        double dot(Vector v) {
            return x * v.x + y * v.y + z * v.z;
        }

        Vector unit() {
            return times(1 / Math.sqrt(dot(this)));
        }
    }

    record Ray(Vector origin, Vector direction) {}

    interface Shape {
        double distance(Ray ray);

        Vector normal(Vector point);
    }

    record Sphere(Vector center, double radius) implements Shape {
        public double distance(Ray ray) {
            Vector offset = center.minus(ray.origin);
            double along = offset.dot(ray.direction), square = radius * radius - offset.dot(offset) + along * along;
            return square < 0 ? -1 : along - Math.sqrt(square);
        }

        public Vector normal(Vector point) {
            return point.minus(center).unit();
        }
    }

    final List<Shape> scene = new ArrayList<>();

    {
        for (int i = 0; i < 12; i++) scene.add(new Sphere(new Vector(i % 4 * 2 - 3, i / 4 * 2 - 2, 8 + i % 3), 0.95));
    }

    double trace(Ray ray, int depth) {
        Shape nearest = null;
        double least = Double.MAX_VALUE;
        for (Shape shape : scene) {
            double distance = shape.distance(ray);
            if (distance > 1e-6 && distance < least) {
                least = distance;
                nearest = shape;
            }
        }
        if (nearest == null) return 0.1;
        Vector point = ray.origin.plus(ray.direction.times(least)), normal = nearest.normal(point);
        double light = Math.max(0, normal.dot(new Vector(1, 1, -1).unit()));
        Vector reflected = ray.direction.minus(normal.times(2 * ray.direction.dot(normal)));
        return depth == 0 ? light : Math.min(1, light + trace(new Ray(point, reflected), depth - 1) / 2);
    }

    @Override
    long iterate() {
        long sum = 0;
        for (int y = -40; y < 40; y++) {
            for (int x = -40; x < 40; x++) {
                sum += Math.round(255 * trace(new Ray(new Vector(0, 0, 0), new Vector(x, y, 80).unit()), 2));
            }
        }
        return sum;
    }
}
