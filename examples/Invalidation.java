/**
 * While only one kind of Shape is loaded, compiled code inlines its method with no check. Loading a second kind
 * invalidates that code, and a frame that is running it is deoptimized when it is returned to.
 *
 * <p>Run with: ./qemu-run.sh -XX:-BackgroundCompilation -Xlog:jit,deoptimization examples/Invalidation.java
 */
public class Invalidation {
    static class Shape {
        int corners() {
            return 4;
        }
    }

    static class Triangle extends Shape {
        @Override
        int corners() {
            return 3;
        }
    }

    static int cornersOf(String kind) throws ReflectiveOperationException {
        Shape shape = (Shape) Class.forName(kind).getDeclaredConstructor().newInstance();
        return shape.corners();
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        for (int i = 0; i < 5000; i++) {
            cornersOf("Invalidation$Shape");
        }
        System.out.println("Loading Triangle:");
        System.out.println(cornersOf("Invalidation$Triangle"));
    }
}
