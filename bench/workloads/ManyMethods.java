import java.lang.invoke.MethodHandles;
import java.util.ArrayList;
import java.util.List;

/** Under -Xcomp, fills the code cache with that many copies of a class's methods. */
public final class ManyMethods {
    private static final List<Runnable> KEPT = new ArrayList<>();

    public static final class Copy implements Runnable {
        @Override
        public void run() {
            KEPT.add(this);
        }
    }

    private ManyMethods() {}

    public static void main(String[] args) throws Exception {
        byte[] bytes = ManyMethods.class.getResourceAsStream("ManyMethods$Copy.class").readAllBytes();
        for (int i = Integer.parseInt(args[0]); i > 0; i--) {
            var copy = MethodHandles.lookup().defineHiddenClass(bytes, true, MethodHandles.Lookup.ClassOption.NESTMATE);
            ((Runnable) copy.lookupClass().getConstructor().newInstance()).run();
        }
    }
}
