import java.util.function.LongSupplier;

/** Runs generated programs by their class names, and prints a line for each. */
class Batch {
    public static void main(String[] names) throws ReflectiveOperationException {
        for (String name : names) {
            System.out.println(((LongSupplier) Class.forName(name).getConstructor().newInstance()).getAsLong());
        }
    }
}
