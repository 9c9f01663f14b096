// options: -Xmx64m -XX:MaxNewSize=2m -Xint
// log: [alloc] [J@0x* of length 300000, 2400016 bytes, by "main" at Allocations.main@
// log: [alloc] java.lang.Class@0x* of Allocations$Late,
// log: [alloc] java.lang.String@0x* "one\nline",
// log: [alloc] [[B@0x* of length 101, * at Allocations.main@*; deferred across * collections

/** Each object is reported whole, though it was empty when the VM allocated it, and may have moved since. */
public class Allocations {
    static class Late {}

    public static void main(String[] args) {
        Object[] kept = {new long[300_000], new Late(), "one\nline", new byte[101][80_000]};
        System.out.println(kept.length);
    }
}
