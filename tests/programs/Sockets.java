import static support.Show.list;
import static support.Show.show;

import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import support.Threads;

/** Blocking, selectable and datagram sockets that the program opens on the loopback interface. */
public class Sockets {
    public static void main(String[] args) throws Exception {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        try (ServerSocket server = new ServerSocket(0, 1, loopback); Socket client = new Socket(loopback, server.getLocalPort())) {
            Thread echo = Threads.start(() -> { try (Socket peer = server.accept()) { peer.getInputStream().transferTo(peer.getOutputStream()); } });
            client.setTcpNoDelay(true);
            client.setSoTimeout(10);
            show("timeout", () -> client.getInputStream().read());
            client.setSoTimeout(0);
            client.getOutputStream().write(new byte[] {1, 2, 3});
            client.shutdownOutput();
            show("echo", () -> client.getInputStream().readAllBytes());
            echo.join();
            show("port in use", () -> new ServerSocket(server.getLocalPort(), 1, loopback));
            Thread accepting = Threads.start(() -> show("closed while accepting", server::accept));
            Thread.sleep(20);
            server.close();
            accepting.join();
        }
        try (Selector selector = Selector.open(); ServerSocketChannel server = ServerSocketChannel.open().bind(new InetSocketAddress(loopback, 0));
                SocketChannel client = SocketChannel.open(server.getLocalAddress()); SocketChannel peer = server.accept()) {
            SelectionKey key = peer.configureBlocking(false).register(selector, SelectionKey.OP_READ);
            show("idle", () -> list(selector.selectNow(), selector.wakeup().select()));
            client.write(ByteBuffer.wrap(new byte[] {4}));
            show("selected", () -> list(selector.select(), key.isReadable(), peer.read(ByteBuffer.allocate(8))));
        }
        try (DatagramSocket socket = new DatagramSocket(0, loopback)) {
            socket.send(new DatagramPacket(new byte[] {5, 6}, 2, socket.getLocalSocketAddress()));
            DatagramPacket packet = new DatagramPacket(new byte[3], 3);
            socket.receive(packet);
            show("datagram", () -> list(packet.getData(), packet.getLength()));
        }
    }
}
