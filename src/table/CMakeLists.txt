find_library(CSV_LIBRARY csv REQUIRED)
evinet_module(table LINK ${CSV_LIBRARY})
