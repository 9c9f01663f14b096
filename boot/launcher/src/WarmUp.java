import java.io.BufferedReader;
import java.io.File;
import java.io.FileOutputStream;
import java.io.FileReader;
import java.io.IOException;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.jar.JarFile;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/**
 * Runs before a boot image is saved, so that the image holds what most programs would otherwise load, link and generate
 * first. It must leave no file open, and use no clock, random source or setting of the host.
 */
final class WarmUp {
    /** Initialized, as any launch would. */
    private static final String[] LAUNCH = {
        "java.lang.Shutdown", "jdk.internal.misc.TerminatingThreadLocal", "sun.launcher.LauncherHelper",
    };

    private record Pair(String name, int count) {}

    private record Row(Object key, long total, double share, boolean isLast) {}

    /** The compiler's thread compiles {@link #run} and passes it null. See {@code compiled/rehearsal.rs}. */
    static final class Rehearsal {
        private int value;

        static int run(Rehearsal holder) {
            try {
                return holder.read() + 1;
            } catch (NullPointerException expected) {
                return 0;
            }
        }

        private int read() {
            return value;
        }
    }

    private WarmUp() {}

    /** The arguments are this source's class files. The working directory is a scratch folder. */
    public static void main(String[] classFiles) throws IOException, ReflectiveOperationException {
        for (String name : LAUNCH) {
            Class.forName(name, true, null);
        }
        loadUsualClasses();
        loadFromClassPath(new File(classFiles[0]));
        List<String> words = concatenations("text", 1, 2L, 'c', 3.5, true);
        streams(words);
        collectors(words);
        print();
        Rehearsal.run(new Rehearsal());
        new NullPointerException();
    }

    /** The JDK lists those that HotSpot archives. */
    private static void loadUsualClasses() throws IOException {
        File list = new File(System.getProperty("java.home"), "lib/classlist");
        if (list.exists()) {
            try (BufferedReader lines = new BufferedReader(new FileReader(list))) {
                for (String line; (line = lines.readLine()) != null; ) {
                    // Comments and lambda forms name no class, and neither do the other modules' classes here.
                    Class.forName(Object.class.getModule(), line.replace('/', '.'));
                }
            }
        }
    }

    private static void loadFromClassPath(File classFile) throws IOException, ReflectiveOperationException {
        File jar = new File("scratch.jar");
        try (ZipOutputStream out = new ZipOutputStream(new FileOutputStream(jar))) {
            addEntry(out, JarFile.MANIFEST_NAME, "Main-Class: WarmUp\n".getBytes());
            addEntry(out, classFile.getName(), Files.readAllBytes(classFile.toPath()));
        }
        for (File entry : List.of(jar, classFile.getParentFile())) {
            try (var loader = new URLClassLoader(new URL[] {entry.toURI().toURL()}) {
                Class<?> define() throws ClassNotFoundException {
                    return findClass("WarmUp");
                }
            }) {
                loader.define();
            }
        }
        WarmUp.class.getMethod("main", String[].class);
    }

    private static void addEntry(ZipOutputStream out, String name, byte[] bytes) throws IOException {
        ZipEntry entry = new ZipEntry(name);
        entry.setTimeLocal(LocalDateTime.of(2000, 1, 1, 0, 0));
        out.putNextEntry(entry);
        out.write(bytes);
    }

    /** Each list of argument types has method handles of its own. */
    private static List<String> concatenations(String s, int i, long l, char c, double d, boolean b) {
        Object o = s;
        return List.of("<" + s, s + ">", "<" + s + ">", s + s, s + " " + o, "<" + i, "<" + i + ">", "<" + l + ">",
                "<" + l, "<" + d, "<" + b, "<" + c, s + i, s + c, s + " " + i, i + " " + s, i + " " + i + ">",
                s + " " + l, l + " " + s, s + " " + d, s + " " + b, i + " " + l, l + " " + l, i + " " + d, s + c + b,
                s + " " + s + " " + s, s + " " + s + " " + i, s + " " + i + " " + s, s + " " + i + " " + i,
                i + " " + s + " " + s, i + " " + i + " " + i, s + " " + i + " " + d, s + " " + s + " " + s + " " + s);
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
        IntStream.rangeClosed(1, limit).filter(i -> i % 2 == 0).mapToObj(Integer::toString).limit(2).toArray(String[]::new);
        Arrays.stream(new String[] {"a"}).map(String::trim).collect(Collectors.joining(","));
        words.stream().flatMap(Stream::of).skip(1).toList();
        words.stream().mapToLong(String::length).reduce(0, Long::sum);
        words.stream().mapToDouble(String::length).average();
        words.stream().max(Comparator.comparingInt(String::length).reversed());
        words.stream().sorted(Comparator.comparingDouble(String::length)).findFirst();
        words.stream().anyMatch(String::isEmpty);
    }

    /** The library's own lambdas are made once for all programs. */
    private static void collectors(List<String> words) {
        words.stream().collect(Collectors.groupingBy(String::length, TreeMap::new, Collectors.counting()));
        words.stream().collect(Collectors.partitioningBy(String::isEmpty, Collectors.summingDouble(String::length)));
        words.stream().collect(Collectors.mapping(String::trim, Collectors.toSet()));
        words.stream().collect(Collectors.summingInt(String::length));
        words.stream().collect(Collectors.averagingInt(String::length));
        words.stream().collect(Collectors.toMap(String::trim, String::length, Integer::sum)).entrySet().stream()
                .sorted(Map.Entry.<String, Integer>comparingByValue().thenComparing(Map.Entry.comparingByKey())).count();
    }

    private static void print() throws IOException {
        Row row = new Row("a b".split("\\s+")[0], 1, 0.5, true);
        try (PrintStream out = new PrintStream("scratch.txt")) {
            out.println(row);
            out.printf("%-4s %d %x %.2f %b%n", row.key(), row.total(), row.hashCode(), row.share(), row.equals(out));
        }
    }
}
