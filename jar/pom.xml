<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>jfrcore</groupId>
  <artifactId>jfrcore</artifactId>
  <version>@VERSION@</version>
  <name>jfrcore</name>
  <description>Java Flight Recorder's native core as a C library, with its builds for Linux inside</description>
</project>
