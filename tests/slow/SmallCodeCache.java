// options: -XX:ReservedCodeCacheSize=2m -XX:CompileThreshold=50 -XX:-BackgroundCompilation
// unlike java: which does not start with so small a cache
// log when mixed: [codecache] evicted
// log when mixed: [jit] compiled SmallCodeCache.afterwards

import java.nio.file.Files;
import java.nio.file.Path;
import javax.tools.ToolProvider;

/** The JDK's compiler has more hot code than the cache holds. It finishes, and what gets hot later is still compiled. */
public class SmallCodeCache {
    static long afterwards(long value) {
        return value * 31 + 7;
    }

    public static void main(String[] args) throws Exception {
        Files.writeString(Path.of("A.java"), """
                record A<T>(java.util.List<T> items) {
                    long count() { return items.stream().map(item -> "" + item).filter(String::isEmpty).count(); }
                }""");
        System.out.println(ToolProvider.getSystemJavaCompiler().run(null, null, null, "A.java"));
        long value = 0;
        for (int i = 0; i < 100; i++) {
            value = afterwards(value);
        }
        System.out.println(value);
    }
}
