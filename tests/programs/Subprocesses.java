import static support.Show.list;
import static support.Show.show;

import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.TimeUnit;

/** Child processes: pipes, environment, exit codes and termination. */
public class Subprocesses {
    public static void main(String[] args) throws Exception {
        ProcessBuilder builder = new ProcessBuilder("sh", "-c", "read line; echo \"$line $GREETING $0\"; echo problem >&2; exit 3", "an argument");
        builder.environment().put("GREETING", "hello");
        Process child = builder.start();
        try (OutputStream in = child.getOutputStream()) { in.write("input\n".getBytes(StandardCharsets.UTF_8)); }
        show("child", () -> list(child.inputReader().readLine(), child.errorReader().readLine(), child.waitFor(), child.isAlive()));
        Process waiting = new ProcessBuilder("cat").start();
        show("running", () -> list(waiting.waitFor(5, TimeUnit.MILLISECONDS), waiting.toHandle().parent().get().equals(ProcessHandle.current())));
        show("terminated", () -> list(waiting.toHandle().destroy(), waiting.onExit().get().exitValue()));
        show("inherited output", () -> new ProcessBuilder("echo", "from the child").inheritIO().start().waitFor());
        show("missing program", () -> new ProcessBuilder("./no-such-program").start());
    }
}
