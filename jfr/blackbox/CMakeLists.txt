target_sources(jfrc_objects PRIVATE box.c crash.c mend.c pools.c rebuild.c recover.c recovery.c repair.c
               snapshot.c)
