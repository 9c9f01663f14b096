import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A recursive-descent JSON parser and its printer. */
class Json extends Benchmark {
    Json() {
        super(-59360772L);
    }

    final String text = document();

    static String document() {
        StringBuilder out = new StringBuilder("[");
        for (int i = 0; i < 500; i++) {
            out.append(i == 0 ? "" : ",\n").append("{\"id\": ").append(i * 7919).append(", \"name\": \"customer number ")
                    .append(i).append("\\n\", \"active\": ").append(i % 3 == 0).append(", \"tags\": [\"red\", \"green\", ")
                    .append(i % 17).append("], \"address\": {\"street\": \"Long Road\", \"floor\": null}}");
        }
        return out.append("]").toString();
    }

    static class Parser {
        private final String text;
        private int at;

        Parser(String text) {
            this.text = text;
        }

        char peek() {
            while (Character.isWhitespace(text.charAt(at))) at++;
            return text.charAt(at);
        }

        boolean accept(char wanted) {
            if (peek() != wanted) return false;
            at++;
            return true;
        }

        Object word(String word, Object value) {
            if (!text.startsWith(word, at)) throw new IllegalStateException("bad word at " + at);
            at += word.length();
            return value;
        }

        Object value() {
            return switch (peek()) {
                case '{' -> object();
                case '[' -> array();
                case '"' -> string();
                case 't' -> word("true", true);
                case 'f' -> word("false", false);
                case 'n' -> word("null", null);
                default -> number();
            };
        }

        Map<String, Object> object() {
            Map<String, Object> members = new LinkedHashMap<>();
            for (accept('{'); !accept('}'); accept(',')) {
                String key = string();
                accept(':');
                members.put(key, value());
            }
            return members;
        }

        List<Object> array() {
            List<Object> items = new ArrayList<>();
            for (accept('['); !accept(']'); accept(',')) items.add(value());
            return items;
        }

        String string() {
            StringBuilder out = new StringBuilder();
            accept('"');
            for (char c; (c = text.charAt(at++)) != '"'; ) {
                out.append(c != '\\' ? c : text.charAt(at++) == 'n' ? '\n' : '\\');
            }
            return out.toString();
        }

        Long number() {
            int start = at;
            while (Character.isDigit(text.charAt(at))) at++;
            return Long.valueOf(text.substring(start, at));
        }
    }

    static void print(Object value, StringBuilder out) {
        if (value instanceof Map<?, ?> map) {
            for (Map.Entry<?, ?> member : map.entrySet()) {
                print(member.getValue(), out.append(member.getKey()).append(':'));
            }
        } else if (value instanceof List<?> list) {
            for (Object item : list) print(item, out.append(','));
        } else if (value instanceof String string) {
            out.append('"').append(string.replace("\n", "\\n")).append('"');
        } else {
            out.append(value);
        }
    }

    @Override
    long iterate() {
        Object tree = new Parser(text).value();
        StringBuilder out = new StringBuilder();
        print(tree, out);
        return out.toString().hashCode() + (tree.equals(new Parser(text).value()) ? 1 : 0);
    }
}
