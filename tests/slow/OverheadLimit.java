// options: -Xmx32m -XX:+UseGCOverheadLimit
// unlike java: whose serial collector has no such limit

/** A program that does little but wait for futile collections is told so, and can go on. */
public class OverheadLimit {
    record Link(Link next) {}

    static Link chain;
    static Object wanted;

    public static void main(String[] args) {
        for (long links = (long) (Runtime.getRuntime().maxMemory() * 0.88) / 16; links > 0; links--) {
            chain = new Link(chain);
        }
        String message;
        do {
            try {
                wanted = new byte[8 << 20];
                message = "there was room";
            } catch (OutOfMemoryError e) {
                message = e.getMessage();
            }
        } while (message.equals("Java heap space"));
        chain = null;
        System.out.println(message);
        System.out.println(new byte[8 << 20].length);
    }
}
