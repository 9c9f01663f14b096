import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Callable;

/** User class loaders, and the linkage errors of classes that have changed since they were compiled. */
public class ClassLoaders {
    public static class Counter implements Callable<Object> {
        static int count;

        @Override
        public Object call() {
            return ++count + " in " + getClass().getClassLoader().getName();
        }
    }

    public interface Service {
        int serve();
    }

    public static class Target implements Service {
        public static int field = 1;

        @Override
        public int serve() {
            return 2;
        }

        public static int helper() {
            return 3;
        }
    }

    public static class Client implements Callable<Object> {
        @Override
        public Object call() {
            Service service = new Target();
            return Target.field + service.serve() + Target.helper();
        }
    }

    static class Secretive {
        static int reveal() {
            return 4;
        }
    }

    /** In another loader it is in another package from {@link Secretive}. */
    public static class Intruder implements Callable<Object> {
        @Override
        public Object call() {
            return Secretive.reveal();
        }
    }

    /** Defines its own copy of each nested class but Secretive,
            with one piece of text in Target's class file replaced. */
    static class Editor extends ClassLoader {
        final String original;
        final String replacement;

        Editor(String name, String original, String replacement) {
            super(name, ClassLoaders.class.getClassLoader());
            this.original = original;
            this.replacement = replacement;
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.startsWith("ClassLoaders$") || name.endsWith("Secretive")) {
                return super.loadClass(name, resolve);
            }
            Class<?> loaded = findLoadedClass(name);
            if (loaded != null) {
                return loaded;
            }
            try (InputStream in = getResourceAsStream(name + ".class")) {
                String file = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
                if (name.endsWith("Target")) {
                    if (replacement == null) {
                        throw new ClassNotFoundException(name);
                    }
                    file = file.replace(original, replacement);
                }
                return defineClass(name, file.getBytes(StandardCharsets.ISO_8859_1), 0, file.length());
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }

    static void callTwice(String name, ClassLoader loader) throws Exception {
        Callable<?> callable = (Callable<?>) Class.forName(name, true, loader).getConstructor().newInstance();
        System.out.print(loader.getName() + ":");
        for (int time = 0; time < 2; time++) {
            try {
                System.out.print(" " + callable.call());
            } catch (LinkageError e) {
                System.out.print(" " + e.getClass().getSimpleName());
            }
        }
        System.out.println(", a Counter " + (callable instanceof Counter));
    }

    public static void main(String[] args) throws Exception {
        ClassLoader application = ClassLoaders.class.getClassLoader();
        System.out.println(application.getParent().getName() + " " + String.class.getClassLoader() + " "
                + Class.forName("java.sql.Date").getClassLoader().getName());
        callTwice("ClassLoaders$Counter", application);
        callTwice("ClassLoaders$Counter", new Editor("first", "", ""));
        callTwice("ClassLoaders$Counter", new Editor("second", "", ""));
        callTwice("ClassLoaders$Intruder", new Editor("another package", "", ""));
        String[][] edits = {
            {"unchanged", "", ""},
            {"no class", "", null},
            {"no field", "field", "fjeld"},
            {"no method", "helper", "hinder"},
            {"no implementation", "serve", "swerv"},
            {"no interface", "\0\024ClassLoaders$Service", "\0\023java/lang/Cloneable"},
            {"wrong name", "$Target", "$Tarmac"},
            {"bad magic", "\u00ca\u00fe\u00ba\u00be", "JAVA"},
            {"too new", "\u00be\0\0\0=", "\u00be\0\0\0z"},
        };
        for (String[] edit : edits) {
            callTwice("ClassLoaders$Client", new Editor(edit[0], edit[1], edit[2]));
        }
        try {
            Class.forName("no.such.Type");
        } catch (ClassNotFoundException e) {
            System.out.println(e);
        }
    }
}
