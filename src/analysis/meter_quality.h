/* How well a run measured a host. Where runs overlap on a host, the best of them counts. */
#ifndef ANALYSIS_METER_QUALITY_H
#define ANALYSIS_METER_QUALITY_H

/* In rising order: no meter, the model, the meters of some components, and a meter of the whole node. */
enum meter_quality { QUALITY_NONE, QUALITY_MODEL, QUALITY_PARTS, QUALITY_NODE, QUALITY_COUNT };

#endif
