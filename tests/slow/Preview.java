// options: --enable-preview --add-exports java.base/jdk.internal.misc=ALL-UNNAMED

/** The options that a source file needs reach both the compiler and the VM. */
public class Preview {
    public static void main(String[] args) {
        Object booted = jdk.internal.misc.VM.isBooted();
        System.out.println(switch (booted) {
            case Boolean yes && yes -> "booted";
            default -> "starting";
        });
    }
}
