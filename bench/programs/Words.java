import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A log is searched with patterns, its words are counted and sorted, and it is encoded. */
class Words extends Benchmark {
    Words() {
        super(-2964982892L);
    }

    static final Pattern REQUEST = Pattern.compile("(\\d+)\\.(\\d+) (GET|POST) /([a-z/]+)");

    final String log;

    {
        Random random = new Random(2);
        String[] words = "customers orders invoices international search products catalogue images".split(" ");
        StringBuilder out = new StringBuilder();
        for (int i = 0; i < 800; i++) {
            out.append(random.nextInt(256)).append('.').append(i).append(i % 5 == 0 ? " POST " : " GET ");
            for (int depth = 0; depth < 3; depth++) out.append('/').append(words[random.nextInt(words.length)]);
            out.append(" Mozilla compatible agent with a rather long description of itself\n");
        }
        log = out.toString();
    }

    @Override
    long iterate() {
        Map<String, Integer> paths = new TreeMap<>(), words = new HashMap<>();
        for (Matcher matcher = REQUEST.matcher(log); matcher.find(); ) {
            paths.merge(matcher.group(4), Integer.parseInt(matcher.group(1)), Integer::sum);
        }
        long found = 0;
        for (String line : log.split("\n")) {
            if (line.contains("international/search") || line.endsWith("never")) found += line.indexOf('M');
            for (String word : line.toLowerCase().split(" ")) words.merge(word, 1, Integer::sum);
            found += new String(line.getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8).equals(line) ? 1 : 0;
            found += new String(line.toCharArray()).length();
        }
        return found + paths.hashCode() + words.hashCode();
    }
}
