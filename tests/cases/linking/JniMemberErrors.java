// JNI's failed lookups, its allocation errors and a boolean that is neither 0 nor 1 give HotSpot's results. Needs cc.
import java.nio.file.Files;
import java.nio.file.Path;

public class JniMemberErrors {
    interface Limits { int MAXIMUM = 7; static void reset() { } }
    static class Target implements Limits { boolean flag; void update() { } }
    static class Silent extends RuntimeException { Silent(int unused) { } }

    static native Object run(int index, Object target, Class<?> exception);

    static final String[] CALLS = {
        "(*env)->GetMethodID(env, type, \"update\", \"(I)V\")",
        "(*env)->GetStaticMethodID(env, type, \"update\", \"()V\")",
        "(*env)->GetMethodID(env, type, \"nowhereDeclared\", \"()V\")",
        "(*env)->GetStaticMethodID(env, type, \"reset\", \"()V\")",
        "(*env)->GetStaticFieldID(env, type, \"flag\", \"Z\")",
        "(*env)->GetFieldID(env, type, \"MAXIMUM\", \"I\")",
        "(*env)->GetFieldID(env, (*env)->FindClass(env, \"[I\"), \"length\", \"I\")",
        "(*env)->SetBooleanField(env, target, (*env)->GetFieldID(env, type, \"flag\", \"Z\"), 2)",
        "(*env)->FindClass(env, \"java.lang.String\")",
        "(*env)->FindClass(env, \"[LAbsent;\")",
        "(*env)->FindClass(env, \"\")",
        "(*env)->AllocObject(env, (*env)->FindClass(env, \"[I\"))",
        "(*env)->AllocObject(env, (*env)->FindClass(env, \"java/lang/Class\"))",
        "(*env)->ThrowNew(env, exception, \"text\")",
        "(*env)->NewIntArray(env, -1)",
        "(*env)->MonitorExit(env, target)",
    };

    public static void main(String[] args) throws Exception {
        StringBuilder source = new StringBuilder("""
                #include <jni.h>
                JNIEXPORT jobject Java_JniMemberErrors_run(JNIEnv *env, jclass self, jint index, jobject target, jclass exception) {
                    jclass type = (*env)->GetObjectClass(env, target);
                """);
        for (int index = 0; index < CALLS.length; index++) source.append("if (index == " + index + ") " + CALLS[index] + ";\n");
        Path file = Files.writeString(Files.createTempFile("members", ".c"), source + "return target; }");
        Path library = Files.createTempFile("members", ".so");
        String include = "-I" + System.getProperty("java.home") + "/include";
        new ProcessBuilder("cc", "-shared", "-fPIC", include, include + "/linux", file.toString(), "-o", library.toString())
                .inheritIO().start().waitFor();
        System.load(library.toString());
        Files.delete(file);
        Files.delete(library);
        for (int index = 0; index < CALLS.length; index++) {
            try {
                System.out.println(index + ": " + ((Target) run(index, new Target(), Silent.class)).flag);
            } catch (Throwable e) {
                System.out.println(index + ": " + e);
            }
        }
    }
}
