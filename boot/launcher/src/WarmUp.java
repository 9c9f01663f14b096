import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Runs before a boot image is saved, so that the image holds what most programs would otherwise load, link and generate
 * first. It must touch no file, clock, random source or setting of the host.
 */
final class WarmUp {
    /** Initialized, as any launch would. */
    private static final String[] LAUNCH = {
        "java.io.FileCleanable", "java.lang.Class$Atomic", "java.lang.NamedPackage", "java.lang.StringCoding",
        "java.lang.Shutdown", "java.nio.HeapCharBuffer", "java.nio.charset.CoderResult", "java.security.Permissions",
        "java.security.BasicPermissionCollection", "java.security.SecureClassLoader$DebugHolder", "java.util.Locale",
        "java.security.SecureClassLoader$CodeSourceKey", "jdk.internal.ref.CleanerFactory", "sun.net.util.URLUtil",
        "sun.launcher.LauncherHelper", "sun.security.util.LazyCodeSourcePermissionCollection",
    };

    /** Only loaded. */
    private static final String[] CLASS_PATH = {
        "java.io.FileInputStream$1", "java.lang.RuntimePermission", "java.security.AllPermission", "sun.nio.ByteBuffered",
        "java.security.SecureClassLoader$1", "java.security.UnresolvedPermission", "jdk.internal.loader.URLClassPath$3",
        "jdk.internal.loader.URLClassPath$FileLoader", "jdk.internal.loader.URLClassPath$FileLoader$1",
    };

    private record Pair(String name, int count) {}

    private WarmUp() {}

    public static void main(String[] arguments) throws ReflectiveOperationException {
        for (String name : LAUNCH) {
            Class.forName(name, true, null);
        }
        for (String name : CLASS_PATH) {
            Class.forName(name, false, null);
        }
        WarmUp.class.getMethod("main", String[].class);
        streams(concatenations("text", 1, 2L, 'c', 3.5, true));
    }

    private static List<String> concatenations(String s, int i, long l, char c, double d, boolean b) {
        Object o = s;
        return List.of("<" + s, s + ">", "<" + s + ">", s + s, s + " " + o, "<" + i, "<" + i + ">", "<" + l + ">",
                "<" + d, s + " " + i, i + " " + s, i + " " + i + ">", s + " " + l, s + c + b, s + " " + s + " " + i);
    }

    private static void streams(List<String> words) {
        int limit = words.size();
        BiFunction<String, Integer, Pair> pair = Pair::new;
        Supplier<List<Pair>> list = ArrayList::new;
        Runnable sort = () -> list.get().sort(Comparator.comparing(Pair::name).thenComparingInt(Pair::count));
        sort.run();
        Map<Integer, List<Pair>> groups = words.stream().filter(word -> word.length() < limit).sorted().distinct()
                .map(word -> pair.apply(word, word.length())).collect(Collectors.groupingBy(Pair::count));
        groups.forEach((count, pairs) -> pairs.forEach(first -> first.equals(pair.apply(first.toString(), first.hashCode()))));
        IntStream.range(0, limit).map(i -> i * limit).boxed().collect(Collectors.toList()).stream().mapToInt(i -> i).sum();
        Arrays.stream(new String[] {"a"}).map(String::trim).collect(Collectors.joining(","));
        words.stream().toList();
    }
}
