// flags: -Djava.awt.headless=true
import static support.Show.show;

import java.awt.Font;
import java.awt.Graphics2D;
import java.awt.font.TextLayout;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.List;
import javax.imageio.ImageIO;

/** Text layout and drawing, and image encoding and decoding. Without fonts, both VMs throw the same error. */
public class Images {
    public static void main(String[] args) {
        BufferedImage image = new BufferedImage(80, 20, BufferedImage.TYPE_INT_RGB);
        show("text", () -> {
            Graphics2D graphics = image.createGraphics();
            TextLayout text = new TextLayout("office e\u0301", new Font(Font.SERIF, Font.PLAIN, 12), graphics.getFontRenderContext());
            text.draw(graphics, 2, 15);
            return text.getAdvance();
        });
        for (String format : List.of("png", "gif", "bmp")) {
            show(format, () -> {
                ByteArrayOutputStream file = new ByteArrayOutputStream();
                ImageIO.write(image, format, file);
                return Arrays.hashCode(ImageIO.read(new ByteArrayInputStream(file.toByteArray())).getRGB(0, 0, 80, 20, null, 0, 80));
            });
        }
    }
}
