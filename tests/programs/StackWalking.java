import static java.lang.StackWalker.Option.RETAIN_CLASS_REFERENCE;
import static java.lang.StackWalker.Option.SHOW_REFLECT_FRAMES;

import java.security.AccessControlContext;
import java.security.AccessControlException;
import java.security.AccessController;
import java.security.Permissions;
import java.security.PrivilegedAction;
import java.security.ProtectionDomain;
import java.util.function.Supplier;

/** What the library learns from the stack: frames, callers, and the protection domains that limit an action. */
@SuppressWarnings("removal")
public class StackWalking {
    static final StackWalker WALKER = StackWalker.getInstance(RETAIN_CLASS_REFERENCE);

    static class Callee {
        Callee() {
            WALKER.forEach(frame -> System.out.println(frame + " " + frame.getMethodType()));
        }

        public static Class<?> caller() {
            return WALKER.getCallerClass();
        }

        public static void withReflection() {
            StackWalker.getInstance(SHOW_REFLECT_FRAMES).forEach(
                frame -> System.out.println(frame.getMethodName() + " " + frame.isNativeMethod()));
        }
    }

    static class Context extends SecurityManager {
        int depth() {
            return getClassContext().length;
        }
    }

    /** Deep enough for several batches. */
    static long depth(int more) {
        return more == 0 ? WALKER.walk(frames -> frames.count()) : depth(more - 1);
    }

    static boolean mayExit() {
        try {
            AccessController.checkPermission(new RuntimePermission("exitVM.0"));
            return true;
        } catch (AccessControlException e) {
            return false;
        }
    }

    public static void main(String[] args) throws Exception {
        Supplier<Callee> throughHiddenFrame = Callee::new;
        throughHiddenFrame.get();
        System.out.println(Callee.caller() + " " + Callee.class.getMethod("caller").invoke(null));
        Callee.class.getMethod("withReflection").invoke(null);
        System.out.println(depth(100) + " " + new Context().depth());

        var nothing = new AccessControlContext(new ProtectionDomain[] {new ProtectionDomain(null, new Permissions())});
        PrivilegedAction<Boolean> ask = StackWalking::mayExit;
        PrivilegedAction<Boolean> askAfresh = () -> AccessController.doPrivileged(ask);
        System.out.println(mayExit() + " " + AccessController.doPrivileged(ask, nothing) + " "
            + AccessController.doPrivileged(askAfresh, nothing));
    }
}
