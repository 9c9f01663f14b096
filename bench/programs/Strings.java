import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/** Builds, splits, searches, parses and concatenates text. */
class Strings extends Benchmark {
    Strings() {
        super(1042503716L);
    }

    static final String[] WORDS = "the quick brown fox jumps over a lazy dog near riverbanks".split(" ");

    @Override
    long iterate() {
        StringBuilder builder = new StringBuilder();
        for (int i = 0; i < 3000; i++) {
            builder.append(WORDS[i * i % WORDS.length]).append('=').append(i * 37).append(';');
        }
        String text = builder.toString();
        Map<String, Integer> totals = new HashMap<>();
        long checksum = text.replace("fox", "wolf").hashCode();
        for (String entry : text.split(";")) {
            int equals = entry.indexOf('=');
            int value = Integer.parseInt(entry.substring(equals + 1));
            String key = entry.substring(0, equals).toUpperCase(Locale.ROOT) + "#" + value % 10;
            totals.put(key, totals.getOrDefault(key, 0) + value);
            checksum += entry.contains("ow") ? key.compareTo("JUMPS") : key.length();
        }
        return checksum + totals.hashCode();
    }
}
