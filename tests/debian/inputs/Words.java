import java.util.*;
import java.util.stream.Collectors;

public class Words {
    enum Size { SHORT, LONG }

    static Size size(String word) {
        return word.length() < 4 ? Size.SHORT : Size.LONG;
    }

    public static void main(String[] args) {
        List<String> words = Arrays.asList("the plate is hot and the kernel is small".split(" "));
        System.out.println(words.stream().collect(Collectors.groupingBy(Words::size)).get(Size.LONG));
    }
}
