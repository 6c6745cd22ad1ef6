/*
 * Runs a Lua script, with Lua's own functions in the CPU profile and in the stack traces of its events.
 *
 *     cc host.c $(pkg-config --cflags --libs jfrcore lua5.4) -o lua-host
 *     ./lua-host orders.lua out.jfr && jfrc hot out.jfr
 */
#include <jfr_vm.h>
#include <jfrcore.h>
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>

JFRC_EVENT(mark, "lua.Mark", "Mark", "Lua", "The script has called mark()", (string, text, "Text"))

/* The coroutine that is calling us, and else the main one. */
static lua_State *walked;

static void walk(void *context, struct jfr_vm_stack *stack)
{
    (void)context;
    lua_Debug frame;
    for (int level = 0; lua_getstack(walked, level, &frame) && lua_getinfo(walked, "Sln", &frame); level++) {
        char place[32];
        snprintf(place, sizeof place, "function:%d", frame.linedefined);
        const char *name = frame.name ? frame.name : frame.linedefined == 0 ? "main" : place;
        const char *slash = strrchr(frame.short_src, '/');
        if (!jfr_vm_stack_add(stack, slash ? slash + 1 : frame.short_src, name, frame.currentline))
            return;
    }
}

static void on_hook(lua_State *lua, lua_Debug *unused)
{
    (void)unused;
    lua_sethook(lua, NULL, 0, 0);
    walked = lua;
    jfr_vm_on_safepoint();
}

/* Setting a hook is the one thing that Lua allows in a signal handler. Between samples there is none. */
static bool interrupt(void *lua)
{
    lua_sethook(lua, on_hook, LUA_MASKCOUNT | LUA_MASKRET, 1);
    return true;
}

static int mark(lua_State *lua)
{
    walked = lua;
    mark_commit(luaL_checkstring(lua, 1));
    return 0;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: %s SCRIPT OUT.jfr\n", argv[0]);
        return 2;
    }
    jfrc_event_set_stack_trace(mark_type(), true);
    struct jfrc_recording_opts opts = {
        .struct_size = sizeof opts, .path = argv[2], .cpu_interval_ns = 2000000};
    lua_State *lua = walked = luaL_newstate();
    if (!lua || jfrc_start(&opts) != JFRC_OK)
        return 1;
    luaL_openlibs(lua);
    lua_register(lua, "mark", mark);

    jfr_vm_set_frame_source(&(struct jfr_vm_frame_source){
        .struct_size = sizeof(struct jfr_vm_frame_source),
        .context = lua,
        .walk = walk,
        .interrupt = interrupt,
        .code = (const void *)(uintptr_t)lua_pcallk,
    });
    bool has_failed = luaL_dofile(lua, argv[1]);
    jfr_vm_set_frame_source(NULL);

    if (has_failed)
        fprintf(stderr, "%s\n", lua_tostring(lua, -1));
    lua_close(lua);
    return jfrc_stop() != JFRC_OK || has_failed;
}
