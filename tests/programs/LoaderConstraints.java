import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;

/** Two loaders that mean different classes by one name cannot pass instances of it to each other. */
public class LoaderConstraints {
    public static class Token {}

    public static class Service {
        public static Token field = new Token();

        public static Token make() {
            return new Token();
        }

        public void take(Token token) {}
    }

    public static class CallsFirst implements Runnable {
        @Override
        public void run() {
            Service.make();
            new Token();
        }
    }

    public static class LoadsFirst implements Runnable {
        @Override
        public void run() {
            new Token();
            Service.make();
        }
    }

    public static class ReadsField implements Runnable {
        @Override
        public void run() {
            Service.field = new Token();
        }
    }

    public static class Overrides extends Service implements Runnable {
        @Override
        public void take(Token token) {}

        @Override
        public void run() {
            take(new Token());
        }
    }

    static class ChildFirst extends ClassLoader {
        final List<String> own;

        ChildFirst(String... own) {
            this.own = List.of(own);
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!own.contains(name)) {
                return super.loadClass(name, resolve);
            }
            try (InputStream in = getResourceAsStream(name + ".class")) {
                byte[] bytes = in.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    public static void main(String[] arguments) throws ReflectiveOperationException {
        Service.make();
        for (String user : new String[] {"CallsFirst", "LoadsFirst", "ReadsField", "Overrides"}) {
            String name = "LoaderConstraints$" + user;
            for (ClassLoader loader : List.of(new ChildFirst(name), new ChildFirst(name, Token.class.getName()))) {
                try {
                    ((Runnable) loader.loadClass(name).getConstructor().newInstance()).run();
                    System.out.println(user + " runs");
                } catch (LinkageError error) {
                    System.out.println(user + " " + error.getClass() + " " + error.getMessage().startsWith("loader constraint violation"));
                }
            }
        }
    }
}
