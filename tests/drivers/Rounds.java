import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;

/**
 * Runs generated programs. The receiver is of one class until the call sites are warm, and then of several.
 * With -Dcollector=N a second thread collects every N milliseconds. For -Dexhaust=true see {@link Faults}.
 */
public class Rounds {
    private static final String RECEIVERS = "AAAAAAAAAABBACBDCADB";

    public static void main(String[] args) throws Exception {
        Long collectorInterval = Long.getLong("collector");
        if (collectorInterval != null) Background.startCollector(collectorInterval);
        Case.forEach(args, program -> {
            try {
                return runProgram(program);
            } catch (ReflectiveOperationException | LinkageError e) {
                return "invalid: ".concat(e.toString());
            }
        });
    }

    private static String runProgram(Case program) throws ReflectiveOperationException {
        Probe.reset();
        Faults.reset();
        Method run = program.loadClass("A").getMethod("run");
        for (int round = 0; round < RECEIVERS.length(); round++) {
            String name = RECEIVERS.substring(round, round + 1);
            Object receiver = program.files.containsKey("D") ? program.loadClass(name).getConstructor().newInstance() : null;
            Probe.startRound(round, receiver);
            Throwable thrown = runRound(run);
            if (thrown != null) Probe.note(thrown);
            Probe.note(receiver);
            // Synchronized methods lock these two.
            Faults.trackLock(receiver);
            Faults.trackLock(run.getDeclaringClass());
            String violation = Faults.takeViolation();
            if (violation != null) return "violation in round ".concat(String.valueOf(round)).concat(": ").concat(violation);
        }
        return Probe.getResult();
    }

    /** Returns what the program throws, or null. */
    private static Throwable runRound(Method run) throws IllegalAccessException {
        try {
            run.invoke(null);
            return null;
        } catch (InvocationTargetException e) {
            return e.getCause();
        } catch (OutOfMemoryError e) {
            // The heap had no space for the InvocationTargetException.
            return e;
        } finally {
            Faults.releaseHeap();
        }
    }
}
