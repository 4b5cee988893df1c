import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Timer;
import java.util.TimerTask;
import java.util.function.Function;

/** The classes of one case of a batch, which it prefers to those of its parent. */
final class Case extends ClassLoader {
    private static volatile Case current;

    final Map<String, byte[]> files = new LinkedHashMap<>();

    /** Prints a line for each case. The arguments are the batch's file and the number of cases to skip. */
    static void forEach(String[] args, Function<Case, String> runCase) throws IOException {
        Long timeout = Long.getLong("timeout");
        if (timeout != null) startWatchdog(timeout);
        System.out.println("ready");
        try (DataInputStream in = new DataInputStream(new BufferedInputStream(new FileInputStream(args[0])))) {
            for (int skip = Integer.parseInt(args[1]), count; (count = in.read()) >= 0; skip--) {
                Case next = current = new Case();
                while (count-- > 0) {
                    next.files.put(new String(in.readNBytes(in.readInt())).replace('/', '.'), in.readNBytes(in.readInt()));
                }
                if (skip <= 0) System.out.println("= ".concat(runCase.apply(next).replace('\n', ' ').replace('\r', ' ')));
            }
        }
    }

    /** Ends the process if one case takes more than timeout milliseconds. */
    private static void startWatchdog(long timeout) {
        new Timer(true).schedule(new TimerTask() {
            private Case previous;

            @Override public void run() {
                if (previous != null && previous == current) Runtime.getRuntime().halt(1);
                previous = current;
            }
        }, timeout, timeout);
    }

    @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        byte[] file = files.get(name);
        if (file == null) return super.loadClass(name, resolve);
        Class<?> loaded = findLoadedClass(name);
        return loaded != null ? loaded : defineClass(name, file, 0, file.length);
    }
}
