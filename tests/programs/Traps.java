// options: -XX:-BackgroundCompilation
// log: [deoptimization] trap Unreached at Traps.branch@
// log: [deoptimization] trap Unreached at Traps.choice@
// log: [deoptimization] trap NullCheck at Traps.field@
// log: [deoptimization] trap RangeCheck at Traps.element@
// log: [deoptimization] trap DivideByZero at Traps.quotient@
// log: [deoptimization] trap TypeCheck at Traps.cast@
// log: [deoptimization] trap TypeCheck at Traps.store@
// log: [deoptimization] trap TypeProfile at Traps.receiver@
// log: [deoptimization] unpack Traps.handler: 
// log: [deoptimization] unpack Traps.branch: trap, 1 frame
// log at most 60: [deoptimization] trap * at Traps.
// log at most 0: [deoptimization] trap * at Traps.steady@

/** Each speculation fails once it is compiled, and then goes on failing, which must not go on trapping. */
public class Traps {
    static final int TURNS = 2500;

    interface Animal {
        int legs();
    }

    record Dog(int legs) implements Animal {}

    record Bird(int legs) implements Animal {}

    static final Animal DOG = new Dog(4);
    static final Animal BIRD = new Bird(2);
    static final int[] NUMBERS = {5, 6};
    static final Object[] TEXTS = new String[1];

    int value = 3;

    static int branch(int n) {
        return n > 0 ? n + 1 : n - 1;
    }

    static int choice(int n) {
        return switch (n) {
            case 0 -> 10;
            case 1 -> 20;
            case 2 -> 30;
            default -> 40;
        };
    }

    static int field(Traps holder) {
        return holder.value;
    }

    static int element(int[] array, int index) {
        return array[index];
    }

    static int quotient(int dividend, int divisor) {
        return dividend / divisor;
    }

    static int cast(Object animal) {
        return ((Dog) animal).legs;
    }

    static int store(Object[] array, Object element) {
        array[0] = element;
        return 1;
    }

    static int receiver(Animal animal) {
        return animal.legs();
    }

    static int handler(String digits) {
        try {
            return Integer.parseInt(digits);
        } catch (NumberFormatException e) {
            return -1;
        }
    }

    static int steady(int n) {
        return n > 0 ? 1 : 2;
    }

    /** Runs too briefly to be compiled itself, so each site runs, and traps, in its own compiled code. */
    static void callAll(boolean usual) {
        long sum = 0;
        int thrown = 0;
        for (int turn = 0; turn < TURNS; turn++) {
            sum += branch(usual ? 5 : -5) + choice(usual ? 1 : 2) + receiver(usual ? DOG : BIRD) + steady(turn % 2);
            sum += handler(usual || turn % 16 > 0 ? "7" : "");
            try {
                sum += field(usual ? new Traps() : null);
            } catch (NullPointerException e) {
                thrown++;
            }
            try {
                sum += element(NUMBERS, usual ? 1 : 2);
            } catch (ArrayIndexOutOfBoundsException e) {
                thrown++;
            }
            try {
                sum += quotient(12, usual ? 4 : 0);
            } catch (ArithmeticException e) {
                thrown++;
            }
            try {
                sum += cast(usual ? DOG : BIRD);
            } catch (ClassCastException e) {
                thrown++;
            }
            try {
                sum += store(TEXTS, usual ? "text" : DOG);
            } catch (ArrayStoreException e) {
                thrown++;
            }
        }
        System.out.println((usual ? "usual: " : "unusual: ") + sum + ", thrown " + thrown);
    }

    public static void main(String[] args) {
        callAll(true);
        callAll(false);
        callAll(false);
    }
}
