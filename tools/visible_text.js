// Return each rendered line of text, with its box cut to the ancestors that clip it.
() => {
  const lines = [];
  const visit = (node, clip, isScrollable) => {
    if (node.nodeType === Node.TEXT_NODE) {
      const text = node.data.trim();
      if (!text) return;
      const element = node.parentElement ?? node.parentNode.host;
      if (!element.checkVisibility({ opacityProperty: true, visibilityProperty: true })) return;
      const range = document.createRange();
      range.selectNodeContents(node);
      for (const box of range.getClientRects()) {
        const top = Math.max(box.top, clip.top), bottom = Math.min(box.bottom, clip.bottom);
        const left = Math.max(box.left, clip.left), right = Math.min(box.right, clip.right);
        if (right - left < 2 || bottom - top < 2) continue;
        lines.push({
          text, top, bottom, left, right,
          is_cut: !isScrollable && box.width - (right - left) > 2,
          is_slanted: Math.abs(element.getCTM?.().b * element.getCTM?.().a) > 0.01,
          is_verbatim: Boolean(element.closest("code, pre, textarea, .katex, [lang=en]:not(html)")),
        });
      }
      return;
    }
    if (node instanceof Element) {
      if (node.matches("script, style, header, .katex-mathml, [data-testid=stSidebar]")) return;
      const style = getComputedStyle(node);
      if (style.display === "none") return;
      const isPage = node.matches("body, .stApp, .stAppViewContainer, .stMain");
      if (!isPage && style.overflowX !== "visible" && style.display !== "contents") {
        const box = node.getBoundingClientRect();
        clip = {
          top: Math.max(clip.top, box.top), bottom: Math.min(clip.bottom, box.bottom),
          left: Math.max(clip.left, box.left), right: Math.min(clip.right, box.right),
        };
        isScrollable ||= /auto|scroll/.test(style.overflowX) || style.textOverflow === "ellipsis";
      }
      if (node.shadowRoot) visit(node.shadowRoot, clip, isScrollable);
    }
    for (const child of node.childNodes) visit(child, clip, isScrollable);
  };
  visit(document.body, { top: -1e9, bottom: 1e9, left: -1e9, right: 1e9 }, false);
  return lines;
}
