import java.util.function.Function;

/** A NullPointerException says what could not be done, and which expression was null. */
public class NullMessages {
    static NullMessages shared;
    static long[][] table = new long[300][];
    NullMessages next;
    long count;

    static NullMessages none(int number, String[] names, StringBuilder text, Object other) {
        return null;
    }

    void fromParameters(long wide, int[] first, int[] second, boolean replace) {
        if (replace) {
            second = null;
        }
        first[0] = second[0];
    }

    void fromThis() {
        next.count++;
    }

    static void show(Runnable action) {
        try {
            action.run();
        } catch (NullPointerException e) {
            System.out.println(e.getMessage());
        }
    }

    public static void main(String[] args) {
        NullMessages chain = new NullMessages();
        for (int i = 0; i < 6; i++) {
            NullMessages head = new NullMessages();
            head.next = chain;
            chain = head;
        }
        NullMessages seven = chain;
        show(() -> shared.count = 1);
        show(() -> seven.next.next.next.next.next.next.next.fromThis());
        show(() -> new NullMessages().fromThis());
        show(() -> table[200][0] = 5);
        show(() -> table[args.length][0]++);
        show(() -> table[seven.hashCode() & 1].clone());
        show(() -> none(1, args, null, null).toString());
        show(() -> System.out.println(((boolean[]) (Object) shared)[0]));
        show(() -> System.out.println(((Object[]) null).length));
        show(() -> (args.length == 0 ? shared : seven).count++);
        show(() -> seven.fromParameters(0, null, new int[1], false));
        show(() -> seven.fromParameters(0, null, new int[1], true));
        show(() -> {
            String local = null;
            local.regionMatches(true, 1, "", 2, 3);
        });
        show(() -> {
            synchronized (shared) {
                throw new AssertionError();
            }
        });
        show(() -> {
            throw null;
        });
        show(() -> {
            throw new NullPointerException();
        });
        show(() -> System.arraycopy(null, 0, args, 0, 0));
        Function<String, Integer> length = String::length;
        show(() -> length.apply(null));
    }
}
