/* For a program that starts a JVM, which frees little at exit and whose memory takes long to search. */
__attribute__((visibility("default"))) const char *__asan_default_options(void)
{
    return "detect_leaks=0";
}
