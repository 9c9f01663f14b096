// options: -XX:-BackgroundCompilation -XX:CompileThreshold=300
// log: [jit] compiled Exceptions.nested

/** Handlers, finally, and the locks that unwinding must release. */
public class Exceptions extends Cases {
    static final StringBuilder trail = new StringBuilder();
    static final Object LOCK = new Object();
    static final Throwable[] THROWN = {
        null, new IllegalStateException(), new IllegalArgumentException(), new Exception(), new AssertionError(),
    };

    static void raise(Throwable thrown, int depth) throws Throwable {
        if (depth > 0) {
            raise(thrown, depth - 1);
        } else if (thrown != null) {
            throw thrown;
        }
    }

    /** A handler must see each local as it was at the throw. */
    static String nested(Throwable thrown) {
        long step = 1;
        double share = 0.5;
        try {
            try {
                step = 2;
                raise(thrown, 2);
                step = 3;
            } catch (IllegalStateException e) {
                share = 1.5;
                throw new UnsupportedOperationException(e);
            } finally {
                step *= 10;
            }
        } catch (IllegalArgumentException | UnsupportedOperationException e) {
            step += e.getCause() == null ? 1 : 2;
        } catch (Exception e) {
            share = 2.5;
        } catch (Throwable e) {
            share = 3.5;
        }
        return step + " " + (int) (share * 2);
    }

    @SuppressWarnings("finally")
    static int overriding(Throwable thrown) {
        for (int i = 0; ; i++) {
            try {
                raise(thrown, 0);
                return -1;
            } finally {
                if (i < 2) {
                    continue;
                }
                return i;
            }
        }
    }

    static int returnsFirst() {
        int value = 1;
        try {
            return value;
        } finally {
            value = 2;
        }
    }

    synchronized void locked(Throwable thrown) throws Throwable {
        synchronized (LOCK) {
            synchronized (this) {
                raise(thrown, 1);
            }
        }
    }

    record Resource(char name) implements AutoCloseable {
        @Override
        public void close() {
            trail.append(name);
            throw new IllegalStateException();
        }
    }

    static String resources() {
        trail.setLength(0);
        try (Resource a = new Resource('a'); Resource b = new Resource('b')) {
            throw new ArithmeticException("" + b.name() + a.name());
        } catch (ArithmeticException e) {
            return trail + " " + e.getMessage() + " " + e.getSuppressed().length;
        }
    }

    enum Null { THROW, LOCK, FIELD, STORE, VIRTUAL, FINAL, INTERFACE, UNBOX, AFTER_ARGUMENTS }

    int field;

    /** Returns how far it got. */
    static int throughNull(Null use, Exceptions self, Error error, Integer boxed, CharSequence text) {
        int progress = 1;
        try {
            switch (use) {
                case THROW -> throw error;
                case LOCK -> {
                    synchronized (self) {
                        progress = 2;
                    }
                }
                case FIELD -> progress = self.field;
                case STORE -> self.field = ++progress;
                case VIRTUAL -> self.toString();
                case FINAL -> self.getClass();
                case INTERFACE -> text.length();
                case UNBOX -> progress += boxed;
                case AFTER_ARGUMENTS -> text.charAt(progress = 7);
            }
            return -1;
        } catch (NullPointerException e) {
            return progress;
        }
    }

    @Override
    protected void run() {
        for (Throwable thrown : THROWN) {
            see(thrown, nested(thrown));
            try {
                locked(thrown);
            } catch (Throwable e) {
                see("  still locked", e != thrown || Thread.holdsLock(this) || Thread.holdsLock(LOCK));
            }
        }
        see("finally", overriding(null) + 10 * overriding(THROWN[1]) + 100 * returnsFirst());
        see("resources", resources());
        for (Null use : Null.values()) {
            see(use, throughNull(use, null, null, null, null));
        }
    }

    public static void main(String[] args) throws Throwable {
        new Exceptions().coldThenHot();
    }
}
