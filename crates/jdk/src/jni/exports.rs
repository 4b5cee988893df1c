//! The exported symbols of `libjvm.so`, which the JDK's native libraries import.
//!
//! The libraries bind every import at load time. Most imports are used only by native methods that the VM implements
//! as built-ins, and are never called. Those, and the unsupported features, throw an exception that names the symbol.

use std::ffi::{VaList, c_char, c_void};

use parking_lot::Mutex;
use unstack_classfile::DisplayUtf8;
use unstack_platform::dynamic_linker;
use unstack_runtime::{Handle, error, get_vm};

use super::env::EnvToken;
use super::invocation;
use super::native_memory::NullableCStr;
use super::shared_library::SharedLibrary;
use super::table::FunctionTable;
use crate::{support, system};

macro_rules! export_functions {
    ($(fn $name:ident($($parameter:tt: $type:ty),*) $(-> $result:ty)? $body:block)*) => {$(
        /// # Safety
        /// Only native code may call it, with the arguments that the JDK's `jvm.h` specifies.
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $type),*) $(-> $result)? $body
    )*};
}

unsafe extern "C" {
    fn vsnprintf(buffer: *mut c_char, size: usize, format: NullableCStr, arguments: VaList) -> i32;
    fn vfprintf(file: *mut c_void, format: NullableCStr, arguments: VaList) -> i32;
}

export_functions! {
    fn JVM_LoadLibrary(path: NullableCStr, throws: bool) -> usize {
        // SAFETY: a program that loads a library trusts its initializers.
        let library = unsafe { SharedLibrary::open(path.to_bytes_or_empty().to_vec()) };
        library.map(SharedLibrary::get_raw_handle).unwrap_or_else(|reason| {
            let message = format!("{}: {reason}", DisplayUtf8(path.to_bytes_or_empty()));
            // SAFETY: native code called this function.
            let env = unsafe { EnvToken::new() };
            env.run_scoped(|thread| if throws { Err(thread.throw_new(error::UNSATISFIED_LINK, message)) } else { Ok(0) })
        })
    }

    fn JVM_UnloadLibrary(library: *mut c_void) {
        // SAFETY: the JDK closes `library` only after its class loader, and so every caller, is unreachable.
        unsafe { dynamic_linker::close_library(library) };
    }

    fn JVM_FindLibraryEntry(library: SharedLibrary, name: NullableCStr) -> usize {
        library.find_symbol(&DisplayUtf8(name.to_bytes_or_empty()).to_string()).unwrap_or(0)
    }

    fn JVM_LoadZipLibrary() -> usize {
        SharedLibrary::open_libzip().map_or(0, SharedLibrary::get_raw_handle)
    }

    fn JVM_FindClassFromBootLoader(env: EnvToken, name: NullableCStr) -> Handle {
        env.run_for_local_ref(|thread| {
            get_vm().get_boot_loader().find_class(thread, name.to_bytes_or_empty())?.map_or(Ok(Handle::NULL), |class| class.get_mirror(thread))
        })
    }

    fn JVM_GetTemporaryDirectory(env: EnvToken) -> Handle { env.run_for_local_ref(|thread| thread.new_string("/tmp")) }
    fn JVM_IsSupportedJNIVersion(version: i32) -> bool { invocation::is_supported_version(version) }
    fn JVM_ActiveProcessorCount() -> i32 { system::get_processor_count() }
    fn JVM_NanoTime() -> i64 { system::get_nano_time() }
    fn JVM_MaxObjectInspectionAge() -> i64 { get_vm().heap.get_time_since_full_collection().as_millis() as i64 }
    fn JVM_IsUseContainerSupport() -> bool { true }
    fn JVM_IsContainerized() -> bool { system::get_container_memory_limit().is_some() }
    fn JVM_IsStaticallyLinked() -> bool { false }
    fn JVM_NativePath(path: NullableCStr) -> NullableCStr { path }
    fn JVM_GetManagement() -> &'static FunctionTable<64> { &MANAGEMENT_INTERFACE }

    fn JVM_RawMonitorCreate() -> Box<Mutex<()>> { Box::default() }
    fn JVM_RawMonitorDestroy(_: Option<Box<Mutex<()>>>) {}

    fn JVM_RawMonitorEnter(monitor: &Mutex<()>) -> i32 {
        std::mem::forget(monitor.lock());
        0
    }

    fn JVM_RawMonitorExit(monitor: &Mutex<()>) {
        // SAFETY: the caller locked `monitor` with `JVM_RawMonitorEnter`.
        unsafe { monitor.force_unlock(Default::default()) }
    }

    fn jio_vsnprintf(buffer: *mut c_char, size: isize, format: NullableCStr, arguments: VaList) -> i32 {
        // SAFETY: the caller's arguments are those of `vsnprintf`.
        let length = unsafe { vsnprintf(buffer, size.max(0) as usize, format, arguments) };
        if (length as isize) < size { length } else { -1 }
    }

    fn jio_vfprintf(file: *mut c_void, format: NullableCStr, arguments: VaList) -> i32 {
        // SAFETY: the caller's arguments are those of `vfprintf`.
        unsafe { vfprintf(file, format, arguments) }
    }
}

/// # Safety
/// As for `snprintf`.
#[unsafe(no_mangle)]
unsafe extern "C" fn jio_snprintf(buffer: *mut c_char, size: isize, format: NullableCStr, arguments: ...) -> i32 {
    // SAFETY: guaranteed by the caller.
    unsafe { jio_vsnprintf(buffer, size, format, arguments) }
}

/// # Safety
/// As for `fprintf`.
#[unsafe(no_mangle)]
unsafe extern "C" fn jio_fprintf(file: *mut c_void, format: NullableCStr, arguments: ...) -> i32 {
    // SAFETY: guaranteed by the caller.
    unsafe { jio_vfprintf(file, format, arguments) }
}

/// The management libraries require this function table at load time. The MXBeans' native methods are built in.
static MANAGEMENT_INTERFACE: FunctionTable<64> = {
    extern "C" fn get_version() -> i32 {
        0x2004_0000
    }
    /// # Safety
    /// Only native code may call it.
    unsafe extern "C" fn reject_operation() -> usize {
        // SAFETY: guaranteed by the caller.
        unsafe { throw_unsupported("this operation of JVM_GetManagement") }
    }
    let mut slots = [reject_operation as *const (); 64];
    slots[2] = get_version as *const ();
    FunctionTable(slots)
};

/// # Safety
/// As for [`EnvToken::new`].
#[cold]
unsafe fn throw_unsupported(name: &str) -> usize {
    // SAFETY: guaranteed by the caller.
    unsafe { EnvToken::new() }.run_scoped(|thread| Err(support::throw_unsupported(thread, name)))
}

macro_rules! export_unsupported {
    ($($name:ident)*) => {
        export_functions! {$(
            fn $name() -> usize {
                // SAFETY: native code called this function.
                unsafe { throw_unsupported(stringify!($name)) }
            }
        )*}
    };
}

export_unsupported! {
    JVM_AddModuleExports JVM_AddModuleExportsToAll JVM_AddModuleExportsToAllUnnamed JVM_AddReadsModule JVM_AreNestMates
    JVM_ArrayCopy JVM_AssertionStatusDirectives JVM_BeforeHalt JVM_CallStackWalk JVM_ConstantPoolGetClassAt
    JVM_ConstantPoolGetClassAtIfLoaded JVM_ConstantPoolGetClassRefIndexAt JVM_ConstantPoolGetDoubleAt
    JVM_ConstantPoolGetFieldAt JVM_ConstantPoolGetFieldAtIfLoaded JVM_ConstantPoolGetFloatAt JVM_ConstantPoolGetIntAt
    JVM_ConstantPoolGetLongAt JVM_ConstantPoolGetMemberRefInfoAt JVM_ConstantPoolGetMethodAt
    JVM_ConstantPoolGetMethodAtIfLoaded JVM_ConstantPoolGetNameAndTypeRefIndexAt JVM_ConstantPoolGetNameAndTypeRefInfoAt
    JVM_ConstantPoolGetSize JVM_ConstantPoolGetStringAt JVM_ConstantPoolGetTagAt JVM_ConstantPoolGetUTF8At
    JVM_CountStackFrames JVM_CreateThreadSnapshot JVM_CurrentCarrierThread JVM_CurrentThread JVM_CurrentTimeMillis
    JVM_DefineArchivedModules JVM_DefineClassWithSource JVM_DefineModule JVM_DesiredAssertionStatus
    JVM_DumpClassListToFile JVM_DumpDynamicArchive JVM_DumpThreads JVM_EnsureMaterializedForStackWalk_func
    JVM_ExpandStackFrameInfo JVM_FillInStackTrace JVM_FindClassFromCaller JVM_FindClassFromClass JVM_FindLoadedClass
    JVM_FindPrimitiveClass JVM_FindScopedValueBindings JVM_FindSignal JVM_FreeMemory JVM_GC JVM_GetAllThreads
    JVM_GetAndClearReferencePendingList JVM_GetArrayElement JVM_GetArrayLength JVM_GetCDSConfigStatus
    JVM_GetCPClassNameUTF JVM_GetCPFieldClassNameUTF JVM_GetCPFieldModifiers JVM_GetCPFieldSignatureUTF
    JVM_GetCPMethodClassNameUTF JVM_GetCPMethodModifiers JVM_GetCPMethodNameUTF JVM_GetCPMethodSignatureUTF
    JVM_GetCallerClass JVM_GetClassAccessFlags JVM_GetClassAnnotations JVM_GetClassCPEntriesCount JVM_GetClassCPTypes
    JVM_GetClassConstantPool JVM_GetClassContext JVM_GetClassDeclaredConstructors JVM_GetClassDeclaredFields
    JVM_GetClassDeclaredMethods JVM_GetClassFieldsCount JVM_GetClassFileVersion JVM_GetClassInterfaces
    JVM_GetClassMethodsCount JVM_GetClassModifiers JVM_GetClassNameUTF JVM_GetClassSignature JVM_GetClassSigners
    JVM_GetClassTypeAnnotations JVM_GetDeclaredClasses JVM_GetDeclaringClass JVM_GetEnclosingMethodInfo
    JVM_GetExtendedNPEMessage JVM_GetFieldIxModifiers JVM_GetFieldTypeAnnotations JVM_GetInheritedAccessControlContext
    JVM_GetInterfaceVersion JVM_GetMethodIxArgsSize JVM_GetMethodIxByteCode JVM_GetMethodIxByteCodeLength
    JVM_GetMethodIxExceptionIndexes JVM_GetMethodIxExceptionTableEntry JVM_GetMethodIxExceptionTableLength
    JVM_GetMethodIxExceptionsCount JVM_GetMethodIxLocalsCount JVM_GetMethodIxMaxStack JVM_GetMethodIxModifiers
    JVM_GetMethodIxNameUTF JVM_GetMethodIxSignatureUTF JVM_GetMethodParameters JVM_GetMethodTypeAnnotations
    JVM_GetNanoTimeAdjustment JVM_GetNestHost JVM_GetNestMembers JVM_GetNextThreadIdOffset JVM_GetPermittedSubclasses
    JVM_GetPrimitiveArrayElement JVM_GetProperties JVM_GetProtectionDomain JVM_GetRandomSeedForDumping
    JVM_GetRecordComponents JVM_GetSimpleBinaryName JVM_GetStackAccessControlContext JVM_GetStackTrace
    JVM_GetSystemPackage JVM_GetSystemPackages JVM_GetVmArguments JVM_Halt JVM_HasReferencePendingList JVM_HoldsLock
    JVM_IHashCode JVM_InitAgentProperties JVM_InitClassName JVM_InitStackTraceElement JVM_InitStackTraceElementArray
    JVM_InitializeFromArchive JVM_InternString JVM_Interrupt JVM_InvokeMethod JVM_IsArrayClass JVM_IsCDSDumpingEnabled
    JVM_IsConstructorIx JVM_IsContinuationsSupported JVM_IsDumpingClassList JVM_IsFinalizationEnabled
    JVM_IsForeignLinkerSupported JVM_IsHiddenClass JVM_IsInterface JVM_IsPreviewEnabled JVM_IsPrimitiveClass
    JVM_IsRecord JVM_IsSameClassPackage JVM_IsSharingEnabled JVM_IsThreadAlive JVM_IsVMGeneratedMethodIx
    JVM_LatestUserDefinedLoader JVM_LogLambdaFormInvoker JVM_LookupDefineClass JVM_LookupLambdaProxyClassFromArchive
    JVM_MaxMemory JVM_MoreStackWalk JVM_NeedsClassInitBarrierForCDS JVM_NewArray JVM_NewInstanceFromConstructor
    JVM_NewMultiArray JVM_PhantomReferenceRefersTo JVM_PrintWarningAtDynamicAgentLoad JVM_RaiseSignal JVM_ReferenceClear
    JVM_ReferenceRefersTo JVM_RegisterContinuationMethods JVM_RegisterLambdaProxyClassForArchiving JVM_RegisterSignal
    JVM_ReleaseUTF JVM_ReportFinalizationComplete JVM_ResumeThread JVM_ScopedValueCache JVM_SetArrayElement
    JVM_SetBootLoaderUnnamedModule JVM_SetClassSigners JVM_SetCurrentThread JVM_SetNativeThreadName
    JVM_SetPrimitiveArrayElement JVM_SetScopedValueCache JVM_SetStackWalkContinuation JVM_SetThreadPriority JVM_Sleep
    JVM_SleepNanos JVM_StartThread JVM_StopThread JVM_SupportsCX8 JVM_SuspendThread JVM_TakeVirtualThreadListToUnblock
    JVM_TotalMemory JVM_VirtualThreadDisableSuspend JVM_VirtualThreadEnd JVM_VirtualThreadHideFrames
    JVM_VirtualThreadMount JVM_VirtualThreadPinnedEvent JVM_VirtualThreadStart JVM_VirtualThreadUnmount
    JVM_WaitForReferencePendingList JVM_Yield
}
