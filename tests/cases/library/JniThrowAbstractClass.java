// JNI's ThrowNew with an abstract class leaves an exception pending. Needs cc.
// The exception's class is not compared: HotSpot instantiates the abstract class, and unstack throws
// InstantiationException.
import java.nio.file.Files;
import java.nio.file.Path;

public class JniThrowAbstractClass {
    static native void throwNew(Class<?> exceptionClass);

    public static void main(String[] args) throws Exception {
        Path source = Files.writeString(Path.of("throw.c"), """
                #include <jni.h>
                JNIEXPORT void Java_JniThrowAbstractClass_throwNew(JNIEnv *env, jclass self, jclass exception_class) {
                    (*env)->ThrowNew(env, exception_class, "text");
                }
                """);
        Path library = Path.of("throw.so").toAbsolutePath();
        String include = "-I" + System.getProperty("java.home") + "/include";
        new ProcessBuilder("cc", "-shared", "-fPIC", include, include + "/linux", source.toString(), "-o", library.toString())
                .inheritIO().start().waitFor();
        System.load(library.toString());
        try {
            throwNew(VirtualMachineError.class);
            System.out.println("returned normally");
        } catch (Throwable e) {
            System.out.println("threw an exception");
        }
    }
}
