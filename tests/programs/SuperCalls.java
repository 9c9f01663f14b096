import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.function.IntSupplier;

/** What `invokespecial` selects among classes that were not compiled together (JVMS 6.5). */
public class SuperCalls {
    public interface Left {
        default int chosen() {
            return 1;
        }
    }

    public interface Right {
        default int shadow() {
            return 2;
        }
    }

    public interface Both extends Left, Right {}

    public static class Heir implements Left, Right {}

    public static class ThroughInterface implements Both, IntSupplier {
        @Override
        public int getAsInt() {
            return Both.super.chosen();
        }
    }

    public static class ThroughClass extends Heir implements IntSupplier {
        @Override
        public int getAsInt() {
            return super.chosen();
        }
    }

    public static class Top {
        public int chosen() {
            return 3;
        }
    }

    public static class Middle extends Top {
        public static int shadow() {
            return 4;
        }
    }

    public static class PastStatic extends Middle implements IntSupplier {
        @Override
        public int getAsInt() {
            Top top = this;
            return top.chosen();
        }
    }

    /** Renames each `shadow` to `chosen`, and turns a virtual call on local 1 into `invokespecial` on `this`. */
    static class Editor extends ClassLoader {
        Editor() {
            super(null);
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            try (InputStream in = SuperCalls.class.getResourceAsStream(name + ".class")) {
                String text = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
                text = text.replace("shadow", "chosen").replace("\u002b\u00b6", "\u002a\u00b7");
                return defineClass(name, text.getBytes(StandardCharsets.ISO_8859_1), 0, text.length());
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        Editor editor = new Editor();
        for (String name : new String[] {"ThroughInterface", "ThroughClass", "PastStatic"}) {
            IntSupplier call = (IntSupplier) editor.loadClass("SuperCalls$" + name).getConstructor().newInstance();
            try {
                System.out.println(name + ": " + call.getAsInt());
            } catch (LinkageError e) {
                System.out.println(name + ": " + e.getClass().getName());
            }
        }
    }
}
