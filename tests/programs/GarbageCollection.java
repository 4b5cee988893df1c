// flags: -Xmx32m
import static support.Show.show;

import java.nio.ByteBuffer;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.stream.IntStream;
import support.Digest;

/** Object graphs, identity hashes and locks survive much more garbage than the heap holds. */
public class GarbageCollection {
    static final class Cell {
        Cell next;
        final long value;
        Cell(Cell next, long value) { this.next = next; this.value = value; }
    }

    static Object sink;
    static void allocateGarbage(int megabytes) { for (int i = 0; i < megabytes * 64; i++) sink = new byte[16 << 10]; }

    static long sum(Cell cell) {
        long sum = 0;
        for (; cell != null; cell = cell.next) sum = sum * 31 + cell.value;
        return sum;
    }

    /** Each frame holds references and longs whose values resemble addresses. */
    static long recurseWithReferences(int depth) {
        long addressLike = 0x1000L * depth;
        Cell local = new Cell(null, depth);
        if (depth == 0) allocateGarbage(40);
        return (depth == 0 ? 0 : recurseWithReferences(depth - 1)) + local.value + addressLike;
    }

    public static void main(String[] args) {
        Cell chain = null;
        for (int i = 0; i < 200_000; i++) chain = new Cell(chain, i);
        Object[] hashed = new Object[1000];
        Map<Object, Integer> identities = new IdentityHashMap<>();
        for (int i = 0; i < hashed.length; i++) identities.put(hashed[i] = i % 2 == 0 ? new Object() : new byte[i % 19], i);
        Cell[] old = new Cell[100_000], copied = new Cell[100_000];
        System.gc();
        synchronized (hashed[0]) {
            for (int round = 0; round < 20; round++) {
                for (int i = round; i < old.length; i += 997) old[i] = new Cell(old[i], i);
                System.arraycopy(new Cell[] {new Cell(null, round), new Cell(null, -round)}, 0, copied, round * 4999, 2);
                chain.next = new Cell(chain.next, round);
                sink = old.clone();
                allocateGarbage(8);
            }
            System.out.println("still locked: " + Thread.holdsLock(hashed[0]));
        }
        Digest d = new Digest();
        for (int i = 0; i < old.length; i++) if (old[i] != null || copied[i] != null) d.add(sum(old[i])).add(sum(copied[i]));
        System.out.println("old to young: " + d + " " + sum(chain));
        show("identity hashes", () -> IntStream.range(0, hashed.length).allMatch(i -> identities.get(hashed[i]) == i));
        show("frames", () -> recurseWithReferences(1000));
        show("large arrays are zeroed", () -> {
            long seen = 0;
            for (int i = 0; i < 40; i++) {
                long[] large = new long[400_000 + i];
                for (int j = 0; j < large.length; j += 509) { seen |= large[j]; large[j] = -1; }
            }
            return seen;
        });
        show("direct buffers are freed", () -> {
            for (int i = 0; i < 100; i++) sink = ByteBuffer.allocateDirect(1 << 20);
            return sink;
        });
    }
}
