// options: -Xmx32m -XX:+UseGCOverheadLimit
// unlike java: whose serial collector has no such limit

/** A program that does little but wait for collections is told so before the heap is full, and can go on. */
public class OverheadLimit {
    record Link(Link next) {}

    static Link chain;
    static Object garbage;

    public static void main(String[] args) {
        try {
            while (true) {
                chain = new Link(chain);
                garbage = new byte[16];
            }
        } catch (OutOfMemoryError e) {
            chain = null;
            System.out.println(e.getMessage());
        }
        System.out.println(new byte[8 << 20].length);
    }
}
