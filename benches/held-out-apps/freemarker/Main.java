// Renders customers' statements from beans with FreeMarker, then queries and sanitizes the pages with jsoup.
import freemarker.template.Configuration;
import freemarker.template.Template;
import java.io.File;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.zip.CRC32;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;
import org.jsoup.safety.Cleaner;
import org.jsoup.safety.Safelist;

public class Main {
    static final int STATEMENTS = 8;
    static final int ORDERS = 40;
    static final String[] WORDS = "copper kettle linen apron walnut ladle <new> salt&pepper glass jar oak tray".split(" ");
    static final Random random = new Random(7);

    public static class Line {
        private final String product = words(3);
        private final int quantity = random.nextInt(5);
        private final int cents = 50 + random.nextInt(30000);

        public String getProduct() { return product; }
        public int getQuantity() { return quantity; }
        public int getCents() { return cents; }
    }

    public static class Order {
        private final int id = random.nextInt(1000000);
        private final String customer = words(2);
        private final String note = random.nextBoolean() ? words(5) : null;
        private final List<Line> lines = new ArrayList<>();

        Order() {
            for (int i = random.nextInt(8); i > 0; i--) lines.add(new Line());
        }

        public int getId() { return id; }
        public String getCustomer() { return customer; }
        public String getNote() { return note; }
        public List<Line> getLines() { return lines; }
    }

    public static void main(String[] args) throws Exception {
        Configuration configuration = new Configuration(Configuration.VERSION_2_3_31);
        configuration.setDirectoryForTemplateLoading(new File(args[0]));
        configuration.setLocale(Locale.US);
        configuration.setURLEscapingCharset("UTF-8");
        Template template = configuration.getTemplate("statement.ftlh");
        Cleaner cleaner = new Cleaner(Safelist.relaxed());
        CRC32 digest = new CRC32();
        for (int number = 0; number < STATEMENTS; number++) {
            List<Order> orders = new ArrayList<>();
            for (int i = 0; i < ORDERS; i++) orders.add(new Order());
            StringWriter html = new StringWriter();
            template.process(Map.of("number", number, "orders", orders), html);
            Document page = Jsoup.parse(html.toString());
            int large = page.select("table.odd tr:not(.total) > td:has(span.large)").size();
            String safe = cleaner.clean(page).outerHtml();
            digest.update(safe.getBytes(StandardCharsets.UTF_8));
            System.out.println(page.title() + ": " + large + " large items, " + safe.length() + " characters");
        }
        System.out.println("digest " + Long.toHexString(digest.getValue()));
    }

    static String words(int count) {
        StringBuilder text = new StringBuilder(WORDS[random.nextInt(WORDS.length)]);
        while (--count > 0) text.append(' ').append(WORDS[random.nextInt(WORDS.length)]);
        return text.toString();
    }
}
