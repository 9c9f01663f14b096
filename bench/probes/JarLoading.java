import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;

/** Loads classes from a jar, once, and links them. */
final class JarLoading extends Probe {
    private static final String JAR = "h2.jar";
    /** These need no other library. */
    private static final String CLASSES = "org/h2/(command|expression|index|mvstore|result|table|value)/.*\\.class";

    @Override
    double measure(int count) throws Exception {
        List<String> names = new ArrayList<>();
        try (JarFile jar = new JarFile(JAR)) {
            for (JarEntry entry : Collections.list(jar.entries())) {
                String name = entry.getName();
                if (name.matches(CLASSES)) {
                    names.add(name.substring(0, name.lastIndexOf('.')).replace('/', '.'));
                }
            }
        }
        URL[] path = {new File(JAR).toURI().toURL()};
        try (URLClassLoader loader = new URLClassLoader(path, ClassLoader.getPlatformClassLoader())) {
            return (double) time(() -> {
                for (String name : names.subList(0, count)) {
                    // Reflection on a class links it, and so verifies it.
                    check(Class.forName(name, false, loader).getDeclaredConstructors() != null);
                }
            }) / count;
        }
    }
}
