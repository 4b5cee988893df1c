import static support.Show.list;
import static support.Show.show;

import com.sun.net.httpserver.HttpServer;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;

/** The JDK's HTTP client talks to the JDK's HTTP server on the loopback interface. */
public class Http {
    public static void main(String[] args) throws Exception {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0), 0);
        server.createContext("/echo", exchange -> {
            byte[] body = exchange.getRequestBody().readAllBytes();
            exchange.getResponseHeaders().add("Method", exchange.getRequestMethod());
            exchange.sendResponseHeaders(200, 0);
            try (OutputStream out = exchange.getResponseBody()) { out.write(body); }
        });
        server.start();
        try {
            URI base = URI.create("http://127.0.0.1:" + server.getAddress().getPort());
            HttpClient client = HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).version(HttpClient.Version.HTTP_1_1).build();
            HttpRequest request = HttpRequest.newBuilder(base.resolve("/echo")).POST(HttpRequest.BodyPublishers.ofString("caf\u00e9")).build();
            HttpResponse<String> response = client.send(request, HttpResponse.BodyHandlers.ofString());
            show("post", () -> list(response.statusCode(), response.headers().firstValue("Method"), response.body()));
            show("missing", () -> ((HttpURLConnection) base.resolve("/gone").toURL().openConnection(java.net.Proxy.NO_PROXY)).getResponseCode());
        } finally {
            server.stop(0);
        }
    }
}
