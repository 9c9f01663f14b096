// unlike java: it has a network, child processes and native libraries

import java.net.*;
import java.nio.channels.*;
import java.util.concurrent.Callable;

/** What the machine lacks fails with the exception that Java specifies, and fails the same way again. */
public class Missing {
    static void attempt(String label, Callable<?> action) {
        String first = outcome(action);
        System.out.println(label + ": " + first + (first.equals(outcome(action)) ? "" : ", and then something else"));
    }

    static String outcome(Callable<?> action) {
        try {
            return String.valueOf(action.call());
        } catch (Throwable e) {
            return e.toString().replace(System.getProperty("java.home"), "JDK");
        }
    }

    public static void main(String[] args) {
        java.security.Security.setProperty("networkaddress.cache.negative.ttl", "0");
        attempt("socket", () -> new Socket("localhost", 9));
        attempt("server socket", () -> new ServerSocket(0));
        attempt("datagram socket", DatagramSocket::new);
        attempt("socket channel", SocketChannel::open);
        attempt("server socket channel", ServerSocketChannel::open);
        attempt("datagram channel", DatagramChannel::open);
        attempt("unix socket", () -> SocketChannel.open(StandardProtocolFamily.UNIX));
        attempt("asynchronous socket", AsynchronousSocketChannel::open);
        attempt("selector", Selector::open);
        attempt("inherited channel", System::inheritedChannel);
        attempt("own name", InetAddress::getLocalHost);
        attempt("other name", () -> InetAddress.getByName("host.invalid").getHostName());
        attempt("reachable", () -> InetAddress.getLoopbackAddress().isReachable(1));
        attempt("interfaces", NetworkInterface::getNetworkInterfaces);
        attempt("url", () -> new URL("http://localhost:9/").openStream());
        attempt("process", () -> new ProcessBuilder("true").start());
        attempt("library", () -> {
            System.loadLibrary("jsound");
            return null;
        });
        attempt("headless", java.awt.GraphicsEnvironment::isHeadless);
        attempt("geometry", () -> new java.awt.Rectangle(1, 2, 3, 4).contains(new java.awt.Point(2, 3)));
    }
}
