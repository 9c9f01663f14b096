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
    private static final String JAR = "eclipse-jdt-core.jar";
    private static final String PACKAGES = "org/eclipse/jdt/internal/compiler/";

    @Override
    double measure(int count) throws Exception {
        List<String> names = new ArrayList<>();
        try (JarFile jar = new JarFile(JAR)) {
            for (JarEntry entry : Collections.list(jar.entries())) {
                String name = entry.getName();
                if (name.startsWith(PACKAGES) && name.endsWith(".class") && !name.matches(".*/(apt|tool)/.*")) {
                    names.add(name.substring(0, name.lastIndexOf('.')).replace('/', '.'));
                }
            }
        }
        try (URLClassLoader loader = new URLClassLoader(new URL[] {new File(JAR).toURI().toURL()})) {
            return (double) time(() -> {
                for (String name : names.subList(0, count)) {
                    // Reflection on a class links it, and so verifies it.
                    check(Class.forName(name, false, loader).getDeclaredConstructors() != null);
                }
            }) / count;
        }
    }
}
