/* The style of every page. On a phone, tables and figures scroll sideways rather than shrink. */
#ifndef CLI_SHARED_STYLE_SHEET_H
#define CLI_SHARED_STYLE_SHEET_H

// clang-format off
#define STYLE_SHEET \
    ":root{color-scheme:light dark;--ink:#1c2430;--faint:#55606e;--page:#fff;--panel:#f1f4f8;--rule:#d5dae1;--link:#0067a3}" \
    "@media screen and (prefers-color-scheme:dark){" \
        ":root{--ink:#e4e8ee;--faint:#a9b3c1;--page:#14181e;--panel:#212832;--rule:#3a4452;--link:#6cbcf0}}" \
    "body{font:15px/1.5 system-ui,'DejaVu Sans',sans-serif;color:var(--ink);background:var(--page);" \
        "max-width:980px;margin:1.2em auto;padding:0 1em}" \
    "h1{font-size:1.3em;margin:0;overflow-wrap:anywhere}" \
    "h2{font-size:1.1em;margin:1.5em 0 .5em;padding-bottom:.2em;border-bottom:1px solid var(--rule);break-after:avoid}" \
    "p{margin:.4em 0;overflow-wrap:anywhere}" \
    "a{color:var(--link)}" \
    ".fact{display:inline-block;vertical-align:top;margin:.4em .5em 0 0;padding:.3em .7em;background:var(--panel);" \
        "border-radius:4px;overflow-wrap:anywhere}" \
    ".fact b{display:block}" \
    ".fact span,.aside,figcaption{color:var(--faint);font-size:.88em}" \
    ".finding,.caution{border-left:3px solid var(--link);padding-left:.7em;margin:.7em 0 0}" \
    ".caution{border-color:#d55e00}" \
    ".finding+.aside{margin:0;padding-left:calc(.8em + 3px)}" \
    ".table,figure div{overflow-x:auto}" \
    "table{border-collapse:collapse;font-size:.88em;font-variant-numeric:tabular-nums;margin:.6em 0}" \
    "th,td{padding:.2em .7em;text-align:right;white-space:nowrap;background:var(--page)}" \
    "th{border-bottom:1px solid var(--ink);font-weight:600}" \
    "tr:nth-child(odd) td{background:var(--panel)}" \
    ".left{text-align:left}" \
    "td.left:first-child,td.left:last-child{white-space:normal;overflow-wrap:anywhere;min-width:9em}" \
    "th:first-child,td:first-child{position:sticky;left:0}" \
    "figure{margin:1.2em 0;break-inside:avoid}" \
    "svg{display:block;width:100%;min-width:780px;height:auto;border-radius:4px}" \
    "@media(max-width:600px){body{font-size:14px;margin-top:.7em;padding:0 .7em}h1{font-size:1.1em}}" \
    "@media screen and (max-width:780px){figcaption:after{content:' Scroll sideways for the rest.'}}" \
    "@media print{body{max-width:none;margin:0;font-size:10pt}nav{display:none}svg{min-width:0}" \
        ".table,figure div{overflow:visible}th,td{white-space:normal;padding:.1em .4em;font-size:8pt}th{break-after:avoid}}"
// clang-format on

#endif
