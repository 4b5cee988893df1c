// flags: -Xmx32m
// String operations on inputs near the size of the heap give the right results, and take little memory outside the heap.
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

public class LargeStringsUseHeap {
    static long readPeakKilobytes() throws Exception {
        String line = Files.readAllLines(Path.of("/proc/self/status")).stream().filter(each -> each.startsWith("VmHWM")).findFirst().get();
        return Long.parseLong(line.replaceAll("\\D", ""));
    }

    public static void main(String[] args) throws Exception {
        long initialPeak = readPeakKilobytes();
        System.out.println("a".repeat(2_000_000).replace("a", "bc").hashCode());
        System.out.println(new String("\u00e9".repeat(1_500_000).getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8).hashCode());
        String text = "\u0100";
        try {
            for (int round = 0; ; round++) {
                text = text + round + text;
                if (round == 17) System.out.println(text.hashCode());
            }
        } catch (OutOfMemoryError expected) {
            text = null;
        }
        System.out.println("within 100 MB: " + (readPeakKilobytes() - initialPeak < 100_000));
    }
}
