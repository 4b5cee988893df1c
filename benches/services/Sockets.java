import java.io.*;
import java.net.*;

/** Exchanges short messages over a loopback connection. */
public class Sockets {
    public static void main(String[] args) throws IOException {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        try (ServerSocket server = new ServerSocket(0, 1, loopback);
                Socket near = new Socket(loopback, server.getLocalPort());
                Socket far = server.accept()) {
            near.setTcpNoDelay(true);
            far.setTcpNoDelay(true);
            byte[] message = new byte[200];
            long received = 0;
            for (int i = 0; i < 30_000; i++) {
                near.getOutputStream().write(message);
                far.getOutputStream().write(far.getInputStream().readNBytes(message.length));
                received += near.getInputStream().readNBytes(message, 0, message.length);
            }
            System.out.println(received);
        }
    }
}
