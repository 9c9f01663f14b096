// options: -XX:-BackgroundCompilation -XX:CompileThreshold=0 -XX:-Inline
// log: [codecache] inline cache at InlineCaches.linkedVirtual@* becomes monomorphic for InlineCaches$Square
// log: [codecache] inline cache at InlineCaches.linkedVirtual@* becomes megamorphic
// log: [codecache] inline cache at InlineCaches.linkedInterface@* becomes monomorphic for InlineCaches$Square
// log: [codecache] inline cache at InlineCaches.linkedInterface@* becomes megamorphic
// log: [codecache] inline cache at InlineCaches$Stranger.unlinked@* becomes monomorphic for InlineCaches$Late
// log: [codecache] inline cache at InlineCaches$Stranger.unlinked@* becomes megamorphic
// log: [jit] linked InlineCaches$Stranger.unlinked
// log at most 2: [codecache] inline cache at InlineCaches.linkedVirtual@
// log at most 1: [codecache] inline cache at InlineCaches.steady@
// log: [codecache] inline cache at InlineCaches.forgetful@* becomes clean
// log at most 0: [codecache] inline cache at InlineCaches.forgetful@* becomes megamorphic
// log: [safepoint] drain inline cache stubs

import java.lang.invoke.MethodHandles;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * Methods that are compiled before they first run have no profile, so their calls get inline caches. Each state is
 * used through its transition stub, and again once a collection has settled it.
 */
public class InlineCaches {
    public interface Named {
        String name(String before, double size, String after);
    }

    public static class Square implements Named {
        public String name(String before, double size, String after) {
            return before + "square " + size + after;
        }
    }

    public static class Cube extends Square {
        public String name(String before, double size, String after) {
            return before + "cube " + size + after;
        }
    }

    interface Unloaded {
        default String greet() {
            return "late";
        }
    }

    static class Late implements Unloaded {}

    static class Later implements Unloaded {
        public String greet() {
            return "later";
        }
    }

    static class Stranger {
        static String unlinked(Unloaded receiver) {
            return receiver.greet();
        }
    }

    /** Each copy of this class has caches of its own. */
    public static class Sites implements Function<Named, String> {
        public String apply(Named named) {
            String text = named.name("", 1, "");
            for (int round = 0; round < 2; round++) {
                text = named.name(named.name(named.name("", 2, ""), 3, ""), 4, named.name("", 5, ""));
                text = named.name(named.name(named.name("", 6, ""), 7, ""), 8, named.name("", 9, text));
            }
            return text;
        }
    }

    static String linkedVirtual(Square square) {
        return square.name("(", 1.5, ")");
    }

    static String linkedInterface(Named named) {
        return named.name("[", 2.5, "]");
    }

    static String steady(Named named) {
        return named.name("<", 3.5, ">");
    }

    static <T> void show(Function<T, String> call, T receiver) {
        for (int round = 0; round < 2; round++) {
            System.out.print(call.apply(receiver) + " " + call.apply(receiver) + " ");
            // Only a call that was unlinked leaves the null check to its cache.
            if (receiver instanceof Unloaded) {
                try {
                    call.apply(null);
                } catch (NullPointerException expected) {
                    System.out.print("null ");
                }
            }
            System.gc();
        }
        System.out.println();
    }

    @SuppressWarnings("unchecked")
    static Function<Named, String> newSites() throws Exception {
        byte[] bytes = InlineCaches.class.getResourceAsStream("InlineCaches$Sites.class").readAllBytes();
        Class<?> hidden = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
        return (Function<Named, String>) hidden.getConstructor().newInstance();
    }

    /** Each receiver's class is unloaded before the next one comes. */
    static int forgetful(Function<Named, String> sites) {
        return sites.apply(new Square()).length();
    }

    /** More transitions than the queue holds, on several threads at once. */
    static void overflow() throws Exception {
        List<Function<Named, String>> copies = new ArrayList<>();
        for (int copy = 0; copy < 30; copy++) {
            copies.add(newSites());
        }
        Named[] receivers = {new Square(), new Cube(), (before, size, after) -> before + size + after};
        // A method that two threads first enter at once would count as profiled, and get no caches.
        copies.forEach(copy -> copy.apply(receivers[0]));
        int[] hashes = new int[receivers.length];
        List<Thread> threads = new ArrayList<>();
        for (int index = 0; index < receivers.length; index++) {
            int own = index;
            threads.add(new Thread(() -> copies.forEach(copy -> hashes[own] += copy.apply(receivers[own]).hashCode())));
        }
        threads.forEach(Thread::start);
        for (Thread thread : threads) {
            thread.join();
        }
        System.out.println(hashes[0] + " " + hashes[1] + " " + hashes[2]);
    }

    @SuppressWarnings("unchecked")
    static <T> T make(String name) throws Exception {
        return (T) Class.forName("InlineCaches$" + name).getDeclaredConstructor().newInstance();
    }

    public static void main(String[] arguments) throws Exception {
        try {
            Stranger.unlinked(null);
        } catch (NullPointerException expected) {
            System.out.println("null while clean");
        }
        for (Square square : new Square[] {new Square(), new Cube(), new Square()}) {
            show(InlineCaches::linkedVirtual, square);
            show(InlineCaches::linkedInterface, square);
            show(InlineCaches::steady, new Cube());
        }
        for (String name : new String[] {"Late", "Later", "Late"}) {
            show(Stranger::unlinked, InlineCaches.<Unloaded>make(name));
        }
        for (int round = 0; round < 3; round++) {
            System.out.println(forgetful(newSites()));
            System.gc();
        }
        overflow();
    }
}
