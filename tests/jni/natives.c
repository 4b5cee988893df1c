/* The C side of Natives.java. */
#include <jni.h>
#include <pthread.h>
#include <stdio.h>

#define NATIVE(type, name, ...) JNIEXPORT type Java_Natives_##name(JNIEnv *env, jobject self __VA_OPT__(,) __VA_ARGS__)
#define JNI(function, ...) (*env)->function(env __VA_OPT__(,) __VA_ARGS__)
#define STATIC(name, descriptor) JNI(GetStaticMethodID, natives, name, descriptor)
#define STRING "Ljava/lang/String;"

static JavaVM *vm;
static jclass natives;

static jint registered(JNIEnv *env, jclass self) { return JNI(GetVersion); }

JNIEXPORT jint JNI_OnLoad(JavaVM *loader, void *reserved) {
    JNIEnv *env;
    JNINativeMethod method = {"registered", "()I", registered};
    (*loader)->GetEnv(loader, (void **)&env, JNI_VERSION_1_8);
    JNI(GetJavaVM, &vm);
    natives = JNI(NewGlobalRef, JNI(FindClass, "Natives"));
    return JNI(RegisterNatives, natives, &method, 1) == JNI_OK ? JNI_VERSION_1_8 : JNI_ERR;
}

static jobjectArray pair(JNIEnv *env, const char *type, jobject first, jobject second) {
    jobjectArray array = JNI(NewObjectArray, 2, JNI(FindClass, type), first);
    JNI(SetObjectArrayElement, array, 1, second);
    return array;
}

NATIVE(jobject, relay, jboolean z, jbyte b, jchar c, jshort s, jint i, jlong j, jfloat f, jdouble d, jobject l, jdouble d1,
       jdouble d2, jdouble d3, jdouble d4, jdouble d5, jdouble d6, jfloat f7, jdouble d8, jint last) {
    jmethodID many = STATIC("many", "(ZBCSIJFDLjava/lang/Object;DDDDDDFDI)" STRING);
    jvalue values[] = {{.z = z},  {.b = b},  {.c = c},  {.s = s},  {.i = i},  {.j = j},  {.f = f},  {.d = d},  {.l = l},
                       {.d = d1}, {.d = d2}, {.d = d3}, {.d = d4}, {.d = d5}, {.d = d6}, {.f = f7}, {.d = d8}, {.i = last}};
    jobject first = JNI(CallStaticObjectMethod, self, many, z, b, c, s, i, j, f, d, l, d1, d2, d3, d4, d5, d6, f7, d8, last);
    JNI(CallStaticVoidMethod, self, STATIC("collect", "()V"));
    return pair(env, "java/lang/String", first, JNI(CallStaticObjectMethodA, self, many, values));
}

NATIVE(jint, overloaded__I, jint x) { return x + 1; }
NATIVE(jint, overloaded___3Ljava_lang_String_2, jarray x) { return JNI(GetArrayLength, x); }
NATIVE(jint, odd_1name_00024_000e9) { return 7; }
NATIVE(void, unregister) { JNI(UnregisterNatives, self); }
NATIVE(jint, recurse, jint depth) { return JNI(CallStaticIntMethod, self, STATIC("down", "(I)I"), depth); }

NATIVE(jfloat, results) {
    return JNI(CallStaticFloatMethod, self, STATIC("half", "(F)F"), 3.0f) + JNI(CallStaticByteMethod, self, STATIC("narrow", "(I)B"), 200);
}

#define DOUBLE_FIELD(Type, name, descriptor)                         \
    field = JNI(GetFieldID, natives, name, descriptor);              \
    JNI(Set##Type##Field, self, field, 2 * JNI(Get##Type##Field, self, field))

NATIVE(void, doubleFields) {
    jfieldID field;
    DOUBLE_FIELD(Byte, "b", "B");
    DOUBLE_FIELD(Char, "c", "C");
    DOUBLE_FIELD(Short, "s", "S");
    DOUBLE_FIELD(Int, "i", "I");
    DOUBLE_FIELD(Long, "j", "J");
    DOUBLE_FIELD(Float, "f", "F");
    DOUBLE_FIELD(Double, "d", "D");
    field = JNI(GetFieldID, natives, "z", "Z");
    JNI(SetBooleanField, self, field, !JNI(GetBooleanField, self, field));
    field = JNI(GetFieldID, natives, "l", "Ljava/lang/Object;");
    JNI(SetObjectField, self, field, JNI(GetObjectClass, JNI(GetObjectField, self, field)));
    field = JNI(GetStaticFieldID, natives, "shared", "D");
    JNI(SetStaticDoubleField, natives, field, 2 * JNI(GetStaticDoubleField, natives, field));
}

NATIVE(jobject, dispatch) {
    jmethodID who = JNI(GetMethodID, JNI(GetSuperclass, JNI(GetObjectClass, self)), "who", "()" STRING);
    return pair(env, "java/lang/String", JNI(CallObjectMethod, self, who), JNI(CallNonvirtualObjectMethod, self, natives, who));
}

NATIVE(jboolean, holdsLock, jobject other) {
    jclass thread = JNI(FindClass, "java/lang/Thread");
    jmethodID holds = JNI(GetStaticMethodID, thread, "holdsLock", "(Ljava/lang/Object;)Z");
    JNI(MonitorEnter, other);
    jboolean both = JNI(CallStaticBooleanMethod, thread, holds, self) && JNI(CallStaticBooleanMethod, thread, holds, other);
    JNI(MonitorExit, other);
    return both;
}

NATIVE(jobject, construct, jclass type) {
    return JNI(IsAssignableFrom, type, natives) ? JNI(NewObject, type, JNI(GetMethodID, type, "<init>", "(IF)V"), 1, 8.5f) : JNI(AllocObject, type);
}

NATIVE(jobject, strings, jstring text) {
    char report[100], part[16];
    jchar units[2];
    const char *utf = JNI(GetStringUTFChars, text, NULL);
    const jchar *chars = JNI(GetStringChars, text, NULL), *critical = JNI(GetStringCritical, text, NULL);
    int euro = critical[3];
    JNI(ReleaseStringCritical, text, critical);
    JNI(GetStringRegion, text, 4, 2, units);
    JNI(GetStringUTFRegion, text, 2, 2, part);
    snprintf(report, sizeof report, "%s %d %d %x %x %s %d", utf + 3, JNI(GetStringLength, text), JNI(GetStringUTFLength, text), euro,
             units[1], part, JNI(GetStringUTFLength, JNI(NewString, chars, 3)));
    JNI(ReleaseStringUTFChars, text, utf);
    JNI(ReleaseStringChars, text, chars);
    return JNI(NewStringUTF, report);
}

NATIVE(void, arrays, jintArray ints, jdoubleArray doubles, jbyteArray bytes) {
    jint *elements = JNI(GetIntArrayElements, ints, NULL);
    elements[0] = 10;
    JNI(ReleaseIntArrayElements, ints, elements, JNI_COMMIT);
    elements[1] = 20;
    JNI(ReleaseIntArrayElements, ints, elements, JNI_ABORT);
    jdouble two[2];
    JNI(GetDoubleArrayRegion, doubles, 0, 2, two);
    JNI(SetDoubleArrayRegion, doubles, 1, 2, two);
    jbyte *outer = JNI(GetPrimitiveArrayCritical, bytes, NULL);
    jint *inner = JNI(GetPrimitiveArrayCritical, ints, NULL);
    outer[2] = inner[0];
    JNI(ReleasePrimitiveArrayCritical, ints, inner, 0);
    JNI(ReleasePrimitiveArrayCritical, bytes, outer, 0);
}

NATIVE(jobject, fill, jint length, jobject value) {
    jobjectArray array = JNI(NewObjectArray, length, JNI(FindClass, "java/lang/Object"), value);
    JNI(SetObjectArrayElement, array, 0, JNI(NewShortArray, 2));
    JNI(SetObjectArrayElement, array, 1, JNI(GetObjectArrayElement, array, 0));
    return array;
}

NATIVE(jobject, exceptions) {
    jobjectArray all = JNI(NewObjectArray, 9, JNI(FindClass, "java/lang/Throwable"), NULL);
    jchar unit;
    for (int kind = 0; kind < 9; kind++) {
        switch (kind) {
        case 0: JNI(FindClass, "Absent"); break;
        case 1: STATIC("who", "()" STRING); break;
        case 2: JNI(GetFieldID, natives, "i", "J"); break;
        case 3: JNI(GetObjectArrayElement, all, 9); break;
        case 4: JNI(SetObjectArrayElement, all, 0, self); break;
        case 5: JNI(GetCharArrayRegion, JNI(NewCharArray, 1), 1, 1, &unit); break;
        case 6: JNI(GetStringRegion, JNI(NewStringUTF, ""), 0, 1, &unit); break;
        case 7: JNI(MonitorExit, all); break;
        case 8: JNI(ThrowNew, JNI(FindClass, "java/io/IOException"), "text"); break;
        }
        jthrowable thrown = JNI(ExceptionCheck) ? JNI(ExceptionOccurred) : NULL;
        JNI(ExceptionClear);
        JNI(SetObjectArrayElement, all, kind, thrown);
    }
    return all;
}

NATIVE(void, rethrow) {
    JNI(CallStaticVoidMethod, self, STATIC("fail", "()V"));
    jthrowable thrown = JNI(ExceptionOccurred);
    JNI(ExceptionDescribe);
    JNI(Throw, thrown);
}

NATIVE(jobject, references, jobject kept) {
    char report[100];
    JNI(PushLocalFrame, 4);
    jweak dying = JNI(NewWeakGlobalRef, JNI(NewIntArray, 1)), living = JNI(NewWeakGlobalRef, kept);
    jobject survivor = JNI(PopLocalFrame, JNI(NewStringUTF, "survivor")), global = JNI(NewGlobalRef, kept);
    for (int i = 0; i < 2000; i++) JNI(DeleteLocalRef, JNI(NewByteArray, 100000));
    JNI(CallStaticVoidMethod, self, STATIC("collect", "()V"));
    snprintf(report, sizeof report, "%d %d %d %d %d %d %d", JNI(IsSameObject, dying, NULL), JNI(IsSameObject, JNI(NewLocalRef, living), global),
             JNI(GetStringLength, survivor), JNI(GetObjectRefType, survivor), JNI(GetObjectRefType, global),
             JNI(GetObjectRefType, living), JNI(EnsureLocalCapacity, 100));
    JNI(DeleteWeakGlobalRef, dying);
    JNI(DeleteWeakGlobalRef, living);
    JNI(DeleteGlobalRef, global);
    return JNI(NewStringUTF, report);
}

NATIVE(jobject, buffer, jobject direct) {
    return JNI(NewDirectByteBuffer, JNI(GetDirectBufferAddress, direct), JNI(GetDirectBufferCapacity, direct));
}

static void *attached(void *daemon) {
    JNIEnv *env;
    JavaVMAttachArgs arguments = {JNI_VERSION_1_8, "native", NULL};
    if ((*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8) != JNI_EDETACHED) return NULL;
    (daemon ? (*vm)->AttachCurrentThreadAsDaemon : (*vm)->AttachCurrentThread)(vm, (void **)&env, &arguments);
    jobject result = JNI(NewGlobalRef, JNI(CallStaticObjectMethod, JNI(FindClass, "Natives"), STATIC("describeThread", "()" STRING)));
    (*vm)->DetachCurrentThread(vm);
    return result;
}

NATIVE(jobject, fromThread, jboolean daemon) {
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, attached, daemon ? &daemon : NULL);
    pthread_join(thread, &result);
    return result;
}

NATIVE(jobject, reflect, jobject method, jobject field) {
    return pair(env, "java/lang/Object", JNI(ToReflectedMethod, self, JNI(FromReflectedMethod, method), JNI_FALSE),
                pair(env, "java/lang/Object", JNI(ToReflectedField, self, JNI(FromReflectedField, field), JNI_TRUE),
                     JNI(GetModule, JNI(GetObjectClass, field))));
}

NATIVE(jobject, define, jobject loader, jbyteArray file) {
    jbyte *bytes = JNI(GetByteArrayElements, file, NULL);
    jclass defined = JNI(DefineClass, "Natives$Defined", loader, bytes, JNI(GetArrayLength, file));
    JNI(ReleaseByteArrayElements, file, bytes, JNI_ABORT);
    return defined;
}
