import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.zip.CRC32;

/** Ordinary library code with default options, hot enough to be compiled in the background as it runs. */
public class Library {
    static void collections(Random random) {
        List<Map<String, Integer>> maps = List.of(new HashMap<>(), new TreeMap<>(), new ConcurrentHashMap<>());
        PriorityQueue<Integer> queue = new PriorityQueue<>();
        List<String> words = new ArrayList<>();
        for (int i = 0; i < 2500; i++) {
            String word = Integer.toString(random.nextInt(700), 36);
            words.add(word);
            queue.add(word.hashCode());
            for (Map<String, Integer> map : maps) {
                map.put(word, map.getOrDefault(word, 0) + 1);
            }
        }
        Collections.sort(words);
        System.out.println(maps.get(0).hashCode() + " " + maps.get(1).equals(maps.get(2)) + " " + words.hashCode() + " "
                + queue.poll());
        long[] numbers = new long[2000];
        for (int i = 0; i < numbers.length; i++) {
            numbers[i] = random.nextLong();
        }
        Arrays.sort(numbers);
        System.out.println(Arrays.hashCode(numbers));
    }

    static void strings() {
        long digest = 0;
        for (int i = 0; i < 1200; i++) {
            // Both of the string encodings, at lengths around those of a word and a vector.
            String text = (i % 2 == 0 ? "café " : "καφές ").repeat(i % 7) + i;
            byte[] encoded = text.getBytes(StandardCharsets.UTF_8);
            String decoded = new String(encoded, StandardCharsets.UTF_8);
            digest = digest * 31 + text.hashCode() + text.indexOf(" 1") + text.indexOf('9') + encoded.length
                    + text.compareTo("café café 5") + (decoded.equals(text) ? 1 : 0) + text.toCharArray()[0];
        }
        System.out.println(digest + " " + "Straße".toUpperCase(Locale.ROOT) + " " + Double.parseDouble("1.25e-3"));
    }

    static void numbers() {
        BigInteger factorial = BigInteger.ONE;
        for (int i = 2; i <= 200; i++) {
            factorial = factorial.multiply(BigInteger.valueOf(i));
        }
        System.out.println(factorial.mod(BigInteger.TWO.pow(127).subtract(BigInteger.ONE)) + " "
                + BigDecimal.ONE.divide(new BigDecimal(7), MathContext.DECIMAL128));
        ByteBuffer buffer = ByteBuffer.allocate(12 * 2500 + 1).put((byte) 1);
        for (int i = 0; i < 2500; i++) {
            buffer.order(i % 2 == 0 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN).putInt(i).putDouble(i / 3.0);
        }
        CRC32 checksum = new CRC32();
        checksum.update(buffer.array());
        System.out.println(checksum.getValue());
    }

    public static void main(String[] args) {
        collections(new Random(1));
        strings();
        numbers();
    }
}
