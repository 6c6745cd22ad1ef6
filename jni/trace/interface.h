/*
 * All of JVMTI as data. The wrappers, the names and the printing of arguments follow from these lists, and
 * the compiler checks each entry against jvmti.h, but for the LATER ones, which JDK 21 and 25 added.
 *
 * An entry is its number, its name, its traits (points.h), and its parameters after the environment:
 *
 *   IN(T, name)                  T                 OUT(T, name)                 T *
 *   IN_REF(T, name)              const T *         OUT_LIST(T, name, count)     T **, which the VM allocates
 *   IN_LIST(T, name, count)      const T *         FILLED(T, name, count)       T *, which the VM fills
 *   OPAQUE(C type, name)         an address        OUT_OPAQUE(C type, name)     a pointer to one
 *   HIDDEN(C type, name)         not shown
 *   ODD(C type, name, T, is an output, pointers to follow, is a list, count)
 *
 * T is a form of values.h, and `count` points to a jint.
 */
#ifndef JFRC_TRACE_INTERFACE_H
#define JFRC_TRACE_INTERFACE_H

#include <jvmti.h>
#include <stdbool.h>

/* clang-format off */
#define THREAD IN(jthread, thread)
#define CLASS IN(jclass, class)
#define METHOD IN(jmethodID, method)
#define FIELD IN(jfieldID, field)
#define OBJECT IN(jobject, object)
#define MODULE IN(jobject, module)
#define LOCATION IN(jlocation, location)
#define MONITOR OPAQUE(jrawMonitorID, monitor)
#define USER_DATA IN(address, user_data)
#define LOCAL THREAD, IN(jint, depth), IN(jint, slot)
#define GIVEN(T, name) IN(jint, count), IN_LIST(T, name, &count)
#define FOUND(T, name) OUT(jint, count), OUT_LIST(T, name, count)
#define JNI HIDDEN(JNIEnv *, jni)

#define JFRC_JVMTI_FUNCTIONS(F, VARIADIC, LATER) \
    VARIADIC(2, SetEventNotificationMode, CONTROL, IN(jvmtiEventMode, mode), IN(jvmtiEvent, event), THREAD) \
    F(3, GetAllModules, PLAIN, FOUND(jobject, modules)) \
    F(4, GetAllThreads, PLAIN, FOUND(jthread, threads)) \
    F(5, SuspendThread, PLAIN, THREAD) \
    F(6, ResumeThread, PLAIN, THREAD) \
    F(7, StopThread, PLAIN, THREAD, IN(jobject, exception)) \
    F(8, InterruptThread, PLAIN, THREAD) \
    F(9, GetThreadInfo, PLAIN, THREAD, OUT(jvmtiThreadInfo, info)) \
    F(10, GetOwnedMonitorInfo, PLAIN, THREAD, FOUND(jobject, monitors)) \
    F(11, GetCurrentContendedMonitor, PLAIN, THREAD, OUT(jobject, monitor)) \
    F(12, RunAgentThread, PLAIN, THREAD, OPAQUE(jvmtiStartFunction, start), IN(address, argument), IN(jint, priority)) \
    F(13, GetTopThreadGroups, PLAIN, FOUND(jthreadGroup, groups)) \
    F(14, GetThreadGroupInfo, PLAIN, IN(jthreadGroup, group), OUT(jvmtiThreadGroupInfo, info)) \
    F(15, GetThreadGroupChildren, PLAIN, IN(jthreadGroup, group), OUT(jint, thread_count), \
      OUT_LIST(jthread, threads, thread_count), OUT(jint, group_count), OUT_LIST(jthreadGroup, groups, group_count)) \
    F(16, GetFrameCount, PLAIN, THREAD, OUT(jint, count)) \
    F(17, GetThreadState, PLAIN, THREAD, OUT(thread_state, state)) \
    F(18, GetCurrentThread, PLAIN, OUT(jthread, thread)) \
    F(19, GetFrameLocation, PLAIN, THREAD, IN(jint, depth), OUT(jmethodID, method), OUT(jlocation, location)) \
    F(20, NotifyFramePop, PLAIN, THREAD, IN(jint, depth)) \
    F(21, GetLocalObject, PLAIN, LOCAL, OUT(jobject, value)) \
    F(22, GetLocalInt, PLAIN, LOCAL, OUT(jint, value)) \
    F(23, GetLocalLong, PLAIN, LOCAL, OUT(jlong, value)) \
    F(24, GetLocalFloat, PLAIN, LOCAL, OUT(jfloat, value)) \
    F(25, GetLocalDouble, PLAIN, LOCAL, OUT(jdouble, value)) \
    F(26, SetLocalObject, PLAIN, LOCAL, IN(jobject, value)) \
    F(27, SetLocalInt, PLAIN, LOCAL, IN(jint, value)) \
    F(28, SetLocalLong, PLAIN, LOCAL, IN(jlong, value)) \
    F(29, SetLocalFloat, PLAIN, LOCAL, IN(jfloat, value)) \
    F(30, SetLocalDouble, PLAIN, LOCAL, IN(jdouble, value)) \
    F(31, CreateRawMonitor, BARE, IN(text, name), OUT_OPAQUE(jrawMonitorID *, monitor)) \
    F(32, DestroyRawMonitor, BARE, MONITOR) \
    F(33, RawMonitorEnter, NOISY, MONITOR) \
    F(34, RawMonitorExit, NOISY, MONITOR) \
    F(35, RawMonitorWait, NOISY, MONITOR, IN(jlong, millis)) \
    F(36, RawMonitorNotify, NOISY, MONITOR) \
    F(37, RawMonitorNotifyAll, NOISY, MONITOR) \
    F(38, SetBreakpoint, PLAIN, METHOD, LOCATION) \
    F(39, ClearBreakpoint, PLAIN, METHOD, LOCATION) \
    F(40, GetNamedModule, PLAIN, IN(jobject, loader), IN(text, package), OUT(jobject, module)) \
    F(41, SetFieldAccessWatch, PLAIN, CLASS, FIELD) \
    F(42, ClearFieldAccessWatch, PLAIN, CLASS, FIELD) \
    F(43, SetFieldModificationWatch, PLAIN, CLASS, FIELD) \
    F(44, ClearFieldModificationWatch, PLAIN, CLASS, FIELD) \
    F(45, IsModifiableClass, PLAIN, CLASS, OUT(jboolean, is_modifiable)) \
    F(46, Allocate, NOISY, IN(jlong, size), OUT_OPAQUE(unsigned char **, memory)) \
    F(47, Deallocate, NOISY, OPAQUE(unsigned char *, memory)) \
    F(48, GetClassSignature, PLAIN, CLASS, OUT(string, signature), OUT(string, generic)) \
    F(49, GetClassStatus, PLAIN, CLASS, OUT(class_status, status)) \
    F(50, GetSourceFileName, PLAIN, CLASS, OUT(string, name)) \
    F(51, GetClassModifiers, PLAIN, CLASS, OUT(bits, modifiers)) \
    F(52, GetClassMethods, PLAIN, CLASS, FOUND(jmethodID, methods)) \
    F(53, GetClassFields, PLAIN, CLASS, FOUND(jfieldID, fields)) \
    F(54, GetImplementedInterfaces, PLAIN, CLASS, FOUND(jclass, interfaces)) \
    F(55, IsInterface, PLAIN, CLASS, OUT(jboolean, is_interface)) \
    F(56, IsArrayClass, PLAIN, CLASS, OUT(jboolean, is_array)) \
    F(57, GetClassLoader, PLAIN, CLASS, OUT(jobject, loader)) \
    F(58, GetObjectHashCode, PLAIN, OBJECT, OUT(jint, hash_code)) \
    F(59, GetObjectMonitorUsage, PLAIN, OBJECT, OUT(jvmtiMonitorUsage, usage)) \
    F(60, GetFieldName, PLAIN, CLASS, FIELD, OUT(string, name), OUT(string, signature), OUT(string, generic)) \
    F(61, GetFieldDeclaringClass, PLAIN, CLASS, FIELD, OUT(jclass, declaring_class)) \
    F(62, GetFieldModifiers, PLAIN, CLASS, FIELD, OUT(bits, modifiers)) \
    F(63, IsFieldSynthetic, PLAIN, CLASS, FIELD, OUT(jboolean, is_synthetic)) \
    F(64, GetMethodName, PLAIN, METHOD, OUT(string, name), OUT(string, signature), OUT(string, generic)) \
    F(65, GetMethodDeclaringClass, PLAIN, METHOD, OUT(jclass, declaring_class)) \
    F(66, GetMethodModifiers, PLAIN, METHOD, OUT(bits, modifiers)) \
    LATER(67, ClearAllFramePops, PLAIN, THREAD) \
    F(68, GetMaxLocals, PLAIN, METHOD, OUT(jint, max)) \
    F(69, GetArgumentsSize, PLAIN, METHOD, OUT(jint, size)) \
    F(70, GetLineNumberTable, PLAIN, METHOD, FOUND(jvmtiLineNumberEntry, table)) \
    F(71, GetMethodLocation, PLAIN, METHOD, OUT(jlocation, start), OUT(jlocation, end)) \
    F(72, GetLocalVariableTable, PLAIN, METHOD, FOUND(jvmtiLocalVariableEntry, table)) \
    F(73, SetNativeMethodPrefix, PLAIN, IN(text, prefix)) \
    F(74, SetNativeMethodPrefixes, PLAIN, IN(jint, count), ODD(char **, prefixes, string, false, 1, true, &count)) \
    F(75, GetBytecodes, PLAIN, METHOD, FOUND(byte, bytecodes)) \
    F(76, IsMethodNative, PLAIN, METHOD, OUT(jboolean, is_native)) \
    F(77, IsMethodSynthetic, PLAIN, METHOD, OUT(jboolean, is_synthetic)) \
    F(78, GetLoadedClasses, PLAIN, FOUND(jclass, classes)) \
    F(79, GetClassLoaderClasses, PLAIN, IN(jobject, loader), FOUND(jclass, classes)) \
    F(80, PopFrame, PLAIN, THREAD) \
    F(81, ForceEarlyReturnObject, PLAIN, THREAD, IN(jobject, value)) \
    F(82, ForceEarlyReturnInt, PLAIN, THREAD, IN(jint, value)) \
    F(83, ForceEarlyReturnLong, PLAIN, THREAD, IN(jlong, value)) \
    F(84, ForceEarlyReturnFloat, PLAIN, THREAD, IN(jfloat, value)) \
    F(85, ForceEarlyReturnDouble, PLAIN, THREAD, IN(jdouble, value)) \
    F(86, ForceEarlyReturnVoid, PLAIN, THREAD) \
    F(87, RedefineClasses, PLAIN, GIVEN(jvmtiClassDefinition, definitions)) \
    F(88, GetVersionNumber, PLAIN, OUT(bits, version)) \
    F(89, GetCapabilities, PLAIN, OUT(jvmtiCapabilities, capabilities)) \
    F(90, GetSourceDebugExtension, PLAIN, CLASS, OUT(string, extension)) \
    F(91, IsMethodObsolete, PLAIN, METHOD, OUT(jboolean, is_obsolete)) \
    F(92, SuspendThreadList, PLAIN, GIVEN(jthread, threads), FILLED(jvmtiError, results, &count)) \
    F(93, ResumeThreadList, PLAIN, GIVEN(jthread, threads), FILLED(jvmtiError, results, &count)) \
    F(94, AddModuleReads, PLAIN, MODULE, IN(jobject, to_module)) \
    F(95, AddModuleExports, PLAIN, MODULE, IN(text, package), IN(jobject, to_module)) \
    F(96, AddModuleOpens, PLAIN, MODULE, IN(text, package), IN(jobject, to_module)) \
    F(97, AddModuleUses, PLAIN, MODULE, IN(jclass, service)) \
    F(98, AddModuleProvides, PLAIN, MODULE, IN(jclass, service), IN(jclass, provider)) \
    F(99, IsModifiableModule, PLAIN, MODULE, OUT(jboolean, is_modifiable)) \
    F(100, GetAllStackTraces, PLAIN, IN(jint, max_frames), OUT_LIST(jvmtiStackInfo, stacks, count), OUT(jint, count)) \
    F(101, GetThreadListStackTraces, PLAIN, GIVEN(jthread, threads), IN(jint, max_frames), \
      OUT_LIST(jvmtiStackInfo, stacks, &count)) \
    F(102, GetThreadLocalStorage, NOISY, THREAD, OUT_OPAQUE(void **, data)) \
    F(103, SetThreadLocalStorage, NOISY, THREAD, IN(address, data)) \
    F(104, GetStackTrace, PLAIN, THREAD, IN(jint, start_depth), IN(jint, max_frames), \
      FILLED(jvmtiFrameInfo, frames, count), OUT(jint, count)) \
    F(106, GetTag, PLAIN, OBJECT, OUT(jlong, tag)) \
    F(107, SetTag, PLAIN, OBJECT, IN(jlong, tag)) \
    F(108, ForceGarbageCollection, PLAIN) \
    F(109, IterateOverObjectsReachableFromObject, PLAIN, OBJECT, OPAQUE(jvmtiObjectReferenceCallback, callback), \
      USER_DATA) \
    F(110, IterateOverReachableObjects, PLAIN, OPAQUE(jvmtiHeapRootCallback, root_callback), \
      OPAQUE(jvmtiStackReferenceCallback, stack_callback), OPAQUE(jvmtiObjectReferenceCallback, object_callback), \
      USER_DATA) \
    F(111, IterateOverHeap, PLAIN, IN(jvmtiHeapObjectFilter, filter), OPAQUE(jvmtiHeapObjectCallback, callback), \
      USER_DATA) \
    F(112, IterateOverInstancesOfClass, PLAIN, CLASS, IN(jvmtiHeapObjectFilter, filter), \
      OPAQUE(jvmtiHeapObjectCallback, callback), USER_DATA) \
    F(114, GetObjectsWithTags, PLAIN, IN(jint, tag_count), IN_LIST(jlong, tags, &tag_count), FOUND(jobject, objects), \
      OUT_LIST(jlong, object_tags, count)) \
    F(115, FollowReferences, PLAIN, IN(bits, filter), CLASS, IN(jobject, initial_object), \
      OPAQUE(const jvmtiHeapCallbacks *, callbacks), USER_DATA) \
    F(116, IterateThroughHeap, PLAIN, IN(bits, filter), CLASS, OPAQUE(const jvmtiHeapCallbacks *, callbacks), USER_DATA) \
    LATER(118, SuspendAllVirtualThreads, PLAIN, GIVEN(jthread, except)) \
    LATER(119, ResumeAllVirtualThreads, PLAIN, GIVEN(jthread, except)) \
    F(120, SetJNIFunctionTable, PLAIN, OPAQUE(const jniNativeInterface *, table)) \
    F(121, GetJNIFunctionTable, PLAIN, OUT_OPAQUE(jniNativeInterface **, table)) \
    F(122, SetEventCallbacks, CONTROL, \
      ODD(const jvmtiEventCallbacks *, callbacks, jvmtiEventCallbacks, false, 1, false, &size), IN(jint, size)) \
    F(123, GenerateEvents, PLAIN, IN(jvmtiEvent, event)) \
    F(124, GetExtensionFunctions, PLAIN, FOUND(jvmtiExtensionFunctionInfo, functions)) \
    F(125, GetExtensionEvents, PLAIN, FOUND(jvmtiExtensionEventInfo, events)) \
    F(126, SetExtensionEventCallback, CONTROL, ODD(jint, event, jvmtiEvent, false, 0, false, NULL), \
      OPAQUE(jvmtiExtensionEvent, callback)) \
    F(127, DisposeEnvironment, CONTROL) \
    F(128, GetErrorName, PLAIN, IN(jvmtiError, error), OUT(string, name)) \
    F(129, GetJLocationFormat, PLAIN, OUT(jvmtiJlocationFormat, format)) \
    F(130, GetSystemProperties, PLAIN, FOUND(string, properties)) \
    F(131, GetSystemProperty, PLAIN, IN(text, property), OUT(string, value)) \
    F(132, SetSystemProperty, PLAIN, IN(text, property), IN(text, value)) \
    F(133, GetPhase, BARE, OUT(jvmtiPhase, phase)) \
    F(134, GetCurrentThreadCpuTimerInfo, NOISY, OUT(jvmtiTimerInfo, info)) \
    F(135, GetCurrentThreadCpuTime, NOISY, OUT(jlong, nanos)) \
    F(136, GetThreadCpuTimerInfo, PLAIN, OUT(jvmtiTimerInfo, info)) \
    F(137, GetThreadCpuTime, PLAIN, THREAD, OUT(jlong, nanos)) \
    F(138, GetTimerInfo, BARE, OUT(jvmtiTimerInfo, info)) \
    F(139, GetTime, BARE, OUT(jlong, nanos)) \
    F(140, GetPotentialCapabilities, PLAIN, OUT(jvmtiCapabilities, capabilities)) \
    F(142, AddCapabilities, PLAIN, IN_REF(jvmtiCapabilities, capabilities)) \
    F(143, RelinquishCapabilities, PLAIN, IN_REF(jvmtiCapabilities, capabilities)) \
    F(144, GetAvailableProcessors, PLAIN, OUT(jint, count)) \
    F(145, GetClassVersionNumbers, PLAIN, CLASS, OUT(jint, minor), OUT(jint, major)) \
    F(146, GetConstantPool, PLAIN, CLASS, OUT(jint, entry_count), FOUND(byte, bytes)) \
    F(147, GetEnvironmentLocalStorage, NOISY, OUT_OPAQUE(void **, data)) \
    F(148, SetEnvironmentLocalStorage, NOISY, IN(address, data)) \
    F(149, AddToBootstrapClassLoaderSearch, PLAIN, IN(text, segment)) \
    F(150, SetVerboseFlag, PLAIN, IN(jvmtiVerboseFlag, flag), IN(jboolean, value)) \
    F(151, AddToSystemClassLoaderSearch, PLAIN, IN(text, segment)) \
    F(152, RetransformClasses, PLAIN, GIVEN(jclass, classes)) \
    F(153, GetOwnedMonitorStackDepthInfo, PLAIN, THREAD, FOUND(jvmtiMonitorStackDepthInfo, monitors)) \
    F(154, GetObjectSize, PLAIN, OBJECT, OUT(jlong, size)) \
    F(155, GetLocalInstance, PLAIN, THREAD, IN(jint, depth), OUT(jobject, value)) \
    F(156, SetHeapSamplingInterval, PLAIN, IN(jint, interval))

/* HotSpot numbers its extension events downwards from the standard ones. None has over three pointers. */
#define WORDS HIDDEN(void *, first), HIDDEN(void *, second), HIDDEN(void *, third)

#define JFRC_JVMTI_EVENTS(E, LATER) \
    LATER(47, ExtensionEvent47, BARE, WORDS) \
    LATER(48, ExtensionEvent48, BARE, WORDS) \
    LATER(49, ExtensionEvent49, BARE, WORDS) \
    E(50, VMInit, PLAIN, JNI, THREAD) \
    E(51, VMDeath, PLAIN, JNI) \
    E(52, ThreadStart, PLAIN, JNI, THREAD) \
    E(53, ThreadEnd, PLAIN, JNI, THREAD) \
    E(54, ClassFileLoadHook, PLAIN, JNI, IN(jclass, redefined), IN(jobject, loader), IN(text, name), \
      IN(jobject, protection_domain), IN(jint, size), OPAQUE(const unsigned char *, data), OUT(jint, new_size), \
      OUT_OPAQUE(unsigned char **, new_data)) \
    E(55, ClassLoad, PLAIN, JNI, THREAD, CLASS) \
    E(56, ClassPrepare, PLAIN, JNI, THREAD, CLASS) \
    E(57, VMStart, PLAIN, JNI) \
    E(58, Exception, PLAIN, JNI, THREAD, METHOD, LOCATION, IN(jobject, exception), IN(jmethodID, catch_method), \
      IN(jlocation, catch_location)) \
    E(59, ExceptionCatch, PLAIN, JNI, THREAD, METHOD, LOCATION, IN(jobject, exception)) \
    E(60, SingleStep, PLAIN, JNI, THREAD, METHOD, LOCATION) \
    E(61, FramePop, PLAIN, JNI, THREAD, METHOD, IN(jboolean, by_exception)) \
    E(62, Breakpoint, PLAIN, JNI, THREAD, METHOD, LOCATION) \
    E(63, FieldAccess, PLAIN, JNI, THREAD, METHOD, LOCATION, CLASS, OBJECT, FIELD) \
    E(64, FieldModification, PLAIN, JNI, THREAD, METHOD, LOCATION, CLASS, OBJECT, FIELD, IN(char, type), \
      IN(jvalue, new_value)) \
    E(65, MethodEntry, PLAIN, JNI, THREAD, METHOD) \
    E(66, MethodExit, PLAIN, JNI, THREAD, METHOD, IN(jboolean, by_exception), IN(jvalue, result)) \
    E(67, NativeMethodBind, PLAIN, JNI, THREAD, METHOD, OPAQUE(void *, code), \
      OUT_OPAQUE(void **, new_code)) \
    E(68, CompiledMethodLoad, PLAIN, METHOD, IN(jint, size), IN(address, code), IN(jint, map_length), \
      OPAQUE(const jvmtiAddrLocationMap *, map), IN(address, compile_info)) \
    E(69, CompiledMethodUnload, PLAIN, OPAQUE(jmethodID, method), IN(address, code)) \
    E(70, DynamicCodeGenerated, BARE, IN(text, name), IN(address, code), IN(jint, size)) \
    E(71, DataDumpRequest, PLAIN) \
    E(73, MonitorWait, PLAIN, JNI, THREAD, OBJECT, IN(jlong, timeout)) \
    E(74, MonitorWaited, PLAIN, JNI, THREAD, OBJECT, IN(jboolean, timed_out)) \
    E(75, MonitorContendedEnter, PLAIN, JNI, THREAD, OBJECT) \
    E(76, MonitorContendedEntered, PLAIN, JNI, THREAD, OBJECT) \
    E(80, ResourceExhausted, BARE, JNI, IN(bits, flags), IN(address, reserved), IN(text, description)) \
    E(81, GarbageCollectionStart, BARE) \
    E(82, GarbageCollectionFinish, BARE) \
    E(83, ObjectFree, BARE, IN(jlong, tag)) \
    E(84, VMObjectAlloc, PLAIN, JNI, THREAD, OBJECT, CLASS, IN(jlong, size)) \
    E(86, SampledObjectAlloc, PLAIN, JNI, THREAD, OBJECT, CLASS, IN(jlong, size)) \
    LATER(87, VirtualThreadStart, PLAIN, JNI, THREAD) \
    LATER(88, VirtualThreadEnd, PLAIN, JNI, THREAD)
/* clang-format on */

#endif
