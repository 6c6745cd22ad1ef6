target_sources(jfrc_objects PRIVATE chunk.c events.c input.c legacy.c legacy_descriptor.c legacy_names.c
               legacy_types.c pipeline.c pools.c problem.c reader.c
               records.c references.c schemas.c skip.c type.c unpack.c value.c verify.c)
