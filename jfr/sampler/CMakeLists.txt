target_sources(jfrc_objects PRIVATE cpu_clock.c handler.c hosted.c joining.c launch.c native.c profile.c ring.c schedule.c
    signals.c stacks.c task_list.c thread_table.c threads.c wall.c)
