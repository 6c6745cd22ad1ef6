/* A library that the host loads, calls and unloads. */
__attribute__((visibility("default"))) int plugin_call(void (*callback)(void))
{
    callback();
    return 1;
}
