import java.nio.charset.Charset;
import java.text.*;
import java.time.*;
import java.time.format.*;
import java.util.*;

/** Time zones, locales and charsets come from the JDK's own data. */
public class Internationalization {
    public static void main(String[] args) {
        Instant instant = Instant.parse("2021-03-28T01:30:00Z");
        for (String zone : List.of("Europe/Paris", "America/St_Johns", "Asia/Kathmandu", "Australia/Lord_Howe")) {
            ZoneId id = ZoneId.of(zone);
            System.out.println(instant.atZone(id) + " " + id.getRules().nextTransition(instant) + " " + TimeZone.getTimeZone(id).getDisplayName(Locale.US));
        }
        for (String tag : List.of("de-DE", "fr-FR", "ja-JP", "ar-EG", "hi-IN", "tr-TR")) {
            Locale locale = Locale.forLanguageTag(tag);
            String date = DateTimeFormatter.ofLocalizedDate(FormatStyle.FULL).withLocale(locale).format(instant.atZone(ZoneOffset.UTC));
            System.out.println(date + " | " + NumberFormat.getCurrencyInstance(locale).format(1234567.891) + " | " + "title".toUpperCase(locale));
        }
        List<String> words = new ArrayList<>(List.of("zebra", "\u00e4pple", "Apa", "\u00f6l"));
        words.sort(Collator.getInstance(new Locale("sv")));
        System.out.println(words + " " + Normalizer.normalize("\ufb01\u00c5", Normalizer.Form.NFKD).length());
        String text = "a\u00e9\u20ac\u65e5\u0416\ud83d\ude00";
        for (String name : List.of("UTF-8", "UTF-16", "UTF-32LE", "windows-1252", "KOI8-R", "Shift_JIS", "GB18030", "ISO-2022-JP", "IBM037")) {
            byte[] bytes = text.getBytes(Charset.forName(name));
            System.out.println(name + " " + HexFormat.of().formatHex(bytes) + " " + new String(bytes, Charset.forName(name)));
        }
    }
}
